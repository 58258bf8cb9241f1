#pragma once

#include <optional>

#include "runtimes/runtime.h"

namespace cpulens {

// What a build of HotSpot knows about cgroups.
struct HotspotFeatures {
  bool affinity = false;
  bool containers = false;
  bool v2 = false;
  bool shares_by_default = false;
  bool shares_flag = false;  // -XX:+UseContainerCpuShares.
  bool prefer_flag = false;  // -XX:-PreferContainerQuotaForCPUCount.
  bool optional_cpuset = false;
  bool controllers_file = false;  // Reads cgroup.controllers instead of /proc/cgroups on v2.
  bool ancestors = false;
  bool path_repair = false;  // Copes with a v1 mount whose root is not its own cgroup.
};

// From the strings in libjvm.so where it was read, so that vendors' backports count; else from the version.
HotspotFeatures FeaturesOf(const Runtime& runtime, const Version& version);

struct CpuRange {
  int least = 0;
  int most = 0;
  bool operator==(const CpuRange&) const = default;
};

// The start counts, up to `online_cpus`, that give the number of compiler threads this JVM recorded.
std::optional<CpuRange> StartRangeFromCompilerThreads(const Runtime& runtime, int online_cpus);

std::vector<std::string> HotspotSized(const Runtime& runtime, int cpus);

}  // namespace cpulens
