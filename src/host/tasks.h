#pragma once

#include <absl/status/status.h>

#include <optional>

namespace cpulens {

// Whether that many more threads or processes can start, under RLIMIT_NPROC and pids.max alike. It finds out by trying.
absl::Status CheckRoomForTasks(int count);

// The online CPUs in the affinity mask of a process of this pid namespace. It waits for no lock of that process.
std::optional<int> CountAllowedCpus(int pid);

}  // namespace cpulens
