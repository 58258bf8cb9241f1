#pragma once

#include <absl/status/status.h>

#include <optional>

#include "host/dir.h"

namespace cpulens {

// Whether that many more threads or processes can start, under RLIMIT_NPROC and pids.max alike. It finds out by trying.
absl::Status CheckRoomForTasks(int count);

// The online CPUs in the affinity mask of a process of this pid namespace. It waits for no lock of that process.
std::optional<int> CountAllowedCpus(int pid);

// The CPU that a thread of this pid namespace is bound to, if it may run on just one.
std::optional<int> OnlyAllowedCpu(int thread);

// A file of /proc/<pid> that waits for no lock of the process. Empty if it is gone.
std::string ReadOfProcess(const Dir& root, int pid, const char* name);

// The real uid and gid of a process. Both are 0 if it is gone.
std::pair<uint32_t, uint32_t> UserOf(const Dir& root, int pid);

// The id under which `root`'s /proc shows a process's memory, files and cgroups. Once its main thread has ended, that
// is another thread's. It is `pid` for any other process, also for one that has ended.
int LiveThreadOf(const Dir& root, int pid);

}  // namespace cpulens
