// The formats of the cgroup files. Nothing here touches the system.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "host/text.h"
#include "model/facts.h"
#include "model/limits.h"

namespace cpulens {

// An empty text stands for a file that is missing or empty, which is ordinary. Anything else that the kernel
// would not write is DataLoss.

// cpu.max: "max 100000" or "150000 100000".
absl::StatusOr<std::optional<Quota>> ParseCpuMax(string_view text);

// cpu.cfs_quota_us: "-1" or "150000".
absl::StatusOr<std::optional<int64_t>> ParseCfsQuota(string_view text);
absl::StatusOr<int64_t> ParseCfsPeriod(string_view text);

// cpu.max.burst or cpu.cfs_burst_us. 0 for anything but a burst.
int64_t ParseBurst(string_view text);

// cpu.shares or cpu.weight.
absl::StatusOr<std::optional<int>> ParseShare(string_view text, CgroupVersion cgroup);

// cpu.stat or cpu.stat.local, with times in nanoseconds on v1 and microseconds on v2. Unknown keys and values that are
// not numbers are skipped.
Counters ParseCpuStat(string_view text);

// cpuacct.usage, in seconds.
std::optional<double> ParseCpuacctUsage(string_view text);

// cpu.pressure: the seconds in which some task waited for a CPU.
std::optional<double> ParsePressure(string_view text);

struct PidList {
  std::vector<int> pids;  // Ascending.
  bool hidden = false;    // It has processes of another pid namespace, which v2 shows as 0.
};

// cgroup.procs.
absl::StatusOr<PidList> ParsePidList(string_view text);

// /proc/cgroups: "name hierarchy cgroups enabled". `controllers` is the root's cgroup.controllers, if there is one.
KernelGaps ParseKernelGaps(std::optional<string_view> proc_cgroups, std::optional<string_view> controllers);

}  // namespace cpulens
