#pragma once

#include <absl/status/status.h>

namespace cpulens {

// Whether that many more threads or processes can start, under RLIMIT_NPROC and pids.max alike. It finds out by trying.
absl::Status CheckRoomForTasks(int count);

}  // namespace cpulens
