#include "host/tasks.h"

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

std::optional<int> OnlyAllowedCpu(int thread) {
  cpu_set_t mask{};
  if (::sched_getaffinity(thread, sizeof mask, &mask) != 0 || CPU_COUNT(&mask) != 1) return std::nullopt;
  int cpu = 0;
  while (!CPU_ISSET(cpu, &mask)) ++cpu;
  return cpu;
}

std::string ReadOfProcess(const Dir& root, int pid, const char* name) {
  return root.Read(absl::StrCat("proc/", pid, "/", name), 1 << 20).value_or("");
}

std::pair<uint32_t, uint32_t> UserOf(const Dir& root, int pid) {
  const std::string status = ReadOfProcess(root, pid, "status");
  const auto id = [&](const char* key) {
    string_view ids = FindLineValue(status, key).value_or("");
    return ParseInteger<uint32_t>(TakeUntil(ids, '\t')).value_or(0);
  };
  return {id("Uid:"), id("Gid:")};
}

int LiveThreadOf(const Dir& root, int pid) {
  constexpr size_t kMaxTasks = 1 << 16;
  if (!absl::StartsWith(FindLineValue(ReadOfProcess(root, pid, "status"), "State:").value_or(""), "Z")) return pid;
  // /proc lists only processes, but has a directory for each thread too. One that is ending has no memory left.
  for (const DirEntry& task :
       root.List(absl::StrCat("proc/", pid, "/task"), kMaxTasks).value_or(std::vector<DirEntry>())) {
    const int thread = ParseInteger<int>(task.name).value_or(pid);
    if (FindLineValue(ReadOfProcess(root, thread, "status"), "VmSize:")) return thread;
  }
  return pid;
}

}  // namespace cpulens
