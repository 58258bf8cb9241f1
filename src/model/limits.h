#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace cpulens {

enum class CgroupVersion { kV1, kV2 };
inline const char* Name(CgroupVersion cgroup) { return cgroup == CgroupVersion::kV1 ? "v1" : "v2"; }

// The largest values that the kernel accepts.
inline constexpr int64_t kMaxQuotaUs = (int64_t{1} << 44) - 1;
inline constexpr int64_t kMaxPeriodUs = 1'000'000;
inline constexpr int kMaxShares = 262144;
inline constexpr int kMaxWeight = 10000;

// What a cgroup has before anything is written to it.
inline constexpr int kDefaultShares = 1024;
inline constexpr int kDefaultWeight = 100;
inline constexpr int64_t kDefaultPeriodUs = 100'000;

// REQUIRES: both are positive and within the bounds above.
struct Quota {
  int64_t quota_us = 0;
  int64_t period_us = kDefaultPeriodUs;

  double cpus() const { return static_cast<double>(quota_us) / static_cast<double>(period_us); }
  double period_seconds() const { return static_cast<double>(period_us) / 1e6; }
  int RoundedUp() const;
  int RoundedDown() const;
  int RoundedToNearest() const;
  bool operator==(const Quota&) const = default;
};

// What the kernel enforces on one cgroup.
struct Limits {
  CgroupVersion cgroup = CgroupVersion::kV2;
  std::optional<int> share;                  // cpu.shares on v1, cpu.weight on v2.
  std::vector<std::optional<Quota>> quotas;  // This cgroup's, then each ancestor's. Nothing means unlimited.
  int own_levels = 1;                        // How many of those are inside the container.
  std::string cpuset;                        // Effective, as a list.
  int cpuset_cpus = 1;
  int online_cpus = 1;

  std::optional<Quota> QuotaAt(int level) const;
  std::optional<Quota> SmallestQuota(int levels) const;  // Among the first `levels`.
  std::optional<Quota> ContainerQuota() const { return SmallestQuota(own_levels); }
  std::optional<Quota> EffectiveQuota() const { return SmallestQuota(static_cast<int>(quotas.size())); }
  double EffectiveCpus() const;
  bool operator==(const Limits&) const = default;
};

inline constexpr const char* kOnlineListPath = "/sys/devices/system/cpu/online";
inline constexpr const char* kProcStatPath = "/proc/stat";

// Something that is mounted over one of those lists of CPUs.
struct ListCover {
  std::optional<int> cpus;  // Those that it lists, if it can be read.
  bool by_lxcfs = false;    // Which answers each reader by the reader's own cgroup.
  bool operator==(const ListCover&) const = default;
};

// How the cpu hierarchy and the node look from inside a process. The default is a pod on cgroup v2.
struct View {
  enum class Access {
    kMounted,  // Its own cgroup is at or below the mount's root.
    kNone,
    kUnknown,
  };
  Access access = Access::kMounted;
  int visible_ancestors = 0;
  bool outside_mount = false;  // The mount shows some other part of the hierarchy; access is then unknown.
  // The mount starts below the root of the process's cgroup namespace, so the path in /proc/self/cgroup does not
  // exist under the mount point. This is runc without a cgroup namespace on v1.
  bool bind_mounted = false;
  bool at_usual_path = true;        // Under /sys/fs/cgroup.
  bool has_optional_field = false;  // In the mount's mountinfo line.
  bool has_v1_siblings = true;      // cpuacct, cpuset and memory are mounted too.
  bool has_v1_lines = false;        // On v2, /proc/self/cgroup names a v1 hierarchy as well.

  // What it finds by joining its path in /proc/self/cgroup to the last mount of the hierarchy in its table.
  enum class LastMount { kOwnCgroup, kNoQuota, kUnknown };
  LastMount last_mount = LastMount::kOwnCgroup;

  std::optional<ListCover> online_list;
  std::optional<ListCover> proc_stat;

  bool operator==(const View&) const = default;
};

// What the node's kernel lacks. Old JVMs give up on cgroups when /proc/cgroups has no enabled row for a controller.
struct KernelGaps {
  bool cpu_row = false;
  bool cpuacct_row = false;
  bool cpuset_row = false;
  bool memory_row = false;
  bool memory_controller = false;  // In cgroup.controllers on v2.
  // On a v2 node, something has mounted these as v1.
  bool cpuacct_on_v1 = false;
  bool cpuset_on_v1 = false;
  bool memory_on_v1 = false;
  bool operator==(const KernelGaps&) const = default;
};

// Everything outside a process that decides its count.
struct Settings {
  Limits limits;
  View view;
  KernelGaps gaps;
  std::optional<int> pinned_cpus;  // Set when the affinity mask is narrower than the cpuset.

  int affinity_cpus() const;
  bool reads_cgroup() const { return view.access == View::Access::kMounted; }
  std::optional<Quota> OwnQuota() const;      // What a process finds in its own cgroup.
  std::optional<Quota> VisibleQuota() const;  // The smallest among the cgroups that it can see.

  // The CPUs that a process finds in one of its view's lists.
  std::optional<int> ListedCpus(const std::optional<ListCover>& list) const;
  bool operator==(const Settings&) const = default;
};

}  // namespace cpulens
