#include "host/tasks.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <sched.h>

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

int LiveThreadOf(const Dir& root, int pid) {
  constexpr size_t kMaxTasks = 1 << 16;
  const auto status_of = [&](string_view id) {
    return root.Read(absl::StrCat("proc/", id, "/status"), 1 << 20).value_or("");
  };
  if (!absl::StartsWith(FindLineValue(status_of(absl::StrCat(pid)), "State:").value_or(""), "Z")) return pid;
  // /proc lists only processes, but has a directory for each thread too. One that is ending has no memory left.
  for (const DirEntry& task :
       root.List(absl::StrCat("proc/", pid, "/task"), kMaxTasks).value_or(std::vector<DirEntry>())) {
    if (FindLineValue(status_of(task.name), "VmSize:")) return ParseInteger<int>(task.name).value_or(pid);
  }
  return pid;
}

}  // namespace cpulens
