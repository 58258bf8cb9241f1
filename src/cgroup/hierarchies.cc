#include "cgroup/hierarchies.h"

#include <absl/algorithm/container.h>

#include "cgroup/files.h"
#include "host/mounts.h"
#include "host/status_macros.h"

namespace cpulens {
namespace {

constexpr size_t kSmallFileBytes = 64 << 10;

std::vector<Mount> CandidateMounts(const Dir& root, const std::vector<std::string>& tables) {
  std::vector<Mount> candidates;
  for (const std::string& table : tables) {
    for (Mount& mount : ParseMountinfo(root.Read(table, kMaxMountinfoBytes).value_or(""))) {
      if (absl::StartsWith(mount.type, "cgroup")) candidates.push_back(std::move(mount));
    }
  }
  // A node also lists its containers' mounts, which show only a part of the tree.
  absl::c_stable_partition(candidates,
                           [](const Mount& mount) { return absl::StartsWith(mount.point, "/sys/fs/cgroup"); });
  for (const char* name : {"cpu,cpuacct", "cpuacct,cpu", "cpu", "cpuacct", "cpuset"}) {
    candidates.push_back({"/", absl::StrCat("/sys/fs/cgroup/", name), "cgroup", name});
  }
  candidates.push_back({"/", "/sys/fs/cgroup", "cgroup2", ""});
  return candidates;
}

// Without its submounts, a v1 mount point is an empty directory.
bool SeemsMounted(const Dir& directory) {
  const auto entries = directory.List("", 1);
  return !entries.ok() || !entries->empty();
}

std::optional<Dir> FindV1(const Dir& root, const std::vector<Mount>& mounts, string_view controller) {
  for (const Mount& mount : mounts) {
    if (mount.type != "cgroup" || !ListHas(mount.options, controller)) continue;
    if (auto directory = root.Subdir(mount.point); directory.ok() && SeemsMounted(*directory)) {
      return *std::move(directory);
    }
  }
  return std::nullopt;
}

std::optional<std::string> ReadIfPresent(const Dir& directory, string_view path) {
  auto text = directory.Read(path, kSmallFileBytes);
  return text.ok() ? std::optional(*std::move(text)) : std::nullopt;
}

// The mount points are below `root`.
absl::StatusOr<Hierarchies> OpenMounts(const Dir& node, const Dir& root, const std::vector<Mount>& mounts) {
  const auto rows = ReadIfPresent(node, "proc/cgroups");
  const bool unified = root.OpenFile("sys/fs/cgroup/cgroup.controllers").ok();
  if (auto cpu = unified ? std::nullopt : FindV1(root, mounts, "cpu")) {
    return Hierarchies{CgroupVersion::kV1, *std::move(cpu), FindV1(root, mounts, "cpuacct"),
                       FindV1(root, mounts, "cpuset"), ParseKernelGaps(rows, std::nullopt)};
  }
  for (const Mount& mount : mounts) {
    auto directory = root.Subdir(mount.point);
    if (mount.type != "cgroup2" || !directory.ok()) continue;
    if (const auto controllers = ReadIfPresent(*directory, "cgroup.controllers")) {
      return Hierarchies{CgroupVersion::kV2, *std::move(directory), std::nullopt, std::nullopt,
                         ParseKernelGaps(rows, controllers)};
    }
  }
  return absl::NotFoundError(absl::StrCat("no cgroup hierarchy with the cpu controller under ", root.path(),
                                          ": is the node's /sys/fs/cgroup mounted there, with its submounts?"));
}

}  // namespace

absl::StatusOr<Hierarchies> FindHierarchies(const Dir& root) {
  return OpenMounts(root, root, CandidateMounts(root, {"proc/1/mountinfo", "proc/self/mountinfo"}));
}

absl::StatusOr<Hierarchies> FindHierarchiesOf(const Dir& root, int pid) {
  const std::string process = absl::StrCat("proc/", pid);
  const auto directory = root.Subdir(process);
  ASSIGN_OR_RETURN(const auto its_root, directory.ok() ? directory->FollowToDir("root") : directory.status());
  auto hierarchies = OpenMounts(root, its_root, CandidateMounts(root, {process + "/mountinfo"}));
  if (hierarchies.ok() && hierarchies->cpu.filesystem() != Filesystem::kCgroup)
    return absl::NotFoundError("no cgroupfs");
  return hierarchies;
}

// Each version has a file that tells the root from all other cgroups.
bool ShowsOnlyAPart(const Hierarchies& hierarchies) {
  const Dir& top = hierarchies.cpu;
  if (top.filesystem() != Filesystem::kCgroup) return false;
  return hierarchies.version == CgroupVersion::kV1 ? absl::IsNotFound(top.OpenFile("release_agent").status())
                                                   : top.OpenFile("cgroup.events").ok();
}

absl::StatusOr<CpuList> ReadOnlineCpus(const Dir& root) {
  ASSIGN_OR_RETURN(const auto text, root.Read("sys/devices/system/cpu/online", kSmallFileBytes));
  auto online = CpuList::Parse(text);
  if (!online || online->empty()) {
    return absl::DataLossError(
        absl::StrCat("sys/devices/system/cpu/online under ", root.path(), " is not a list of CPUs"));
  }
  return *std::move(online);
}

}  // namespace cpulens
