#include "host/tasks.h"

#include <sched.h>

#include <absl/strings/str_cat.h>

#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace cpulens {

absl::Status CheckRoomForTasks(int count) {
  std::mutex gate;
  std::vector<std::jthread> threads;
  const std::lock_guard closed(gate);
  try {
    for (int i = 0; i < count; ++i) threads.emplace_back([&gate] { const std::lock_guard passing(gate); });
  } catch (const std::system_error& error) {
    return absl::ResourceExhaustedError(absl::StrCat("cannot start ", count, " more threads, only ", threads.size(),
                                                     ": ", error.code().message(), "; raise the limit on tasks ",
                                                     "(the kubelet's podPidsLimit, pids.max or ulimit -u)"));
  }
  return absl::OkStatus();
}

std::optional<int> CountAllowedCpus(int pid) {
  cpu_set_t mask{};
  return ::sched_getaffinity(pid, sizeof mask, &mask) == 0 ? std::optional(CPU_COUNT(&mask)) : std::nullopt;
}

}  // namespace cpulens
