#include "process/proc.h"

#include <absl/algorithm/container.h>
#include <absl/strings/numbers.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>

#include "host/clock.h"
#include "host/cpu_list.h"
#include "host/problem.h"
#include "host/status_macros.h"
#include "host/tasks.h"

namespace cpulens {
namespace {

constexpr size_t kMaxStatusBytes = 1 << 20;  // Its list of groups can be long.

}  // namespace

absl::StatusOr<std::string> ReadProcFile(const Dir& directory, bool live, string_view path, size_t max_bytes) {
  ASSIGN_OR_RETURN(const auto file, live ? directory.OpenFile(path) : directory.OpenUntrusted(path));
  return file.ReadAll(max_bytes);
}

Proc::Proc(const Dir& root, Dir directory, bool from_inside)
    : root_(&root),
      directory_(std::move(directory)),
      live_(directory_.filesystem() == Filesystem::kProc),
      own_pids_(live_ && directory_.ReadLink("self").value_or("") == absl::StrCat(::getpid())),
      node_cgroup_namespace_(directory_.ReadLink(from_inside ? "self/ns/cgroup" : "1/ns/cgroup").value_or("")) {}

absl::StatusOr<Proc> Proc::Open(const Dir& root, bool from_inside) {
  ASSIGN_OR_RETURN(auto directory, root.Subdir("proc"));
  return Proc(root, std::move(directory), from_inside);
}

std::string Proc::ReadOrEmpty(int pid, const char* name, size_t max_bytes) const {
  return ReadProcFile(directory_, live_, absl::StrCat(pid, "/", name), max_bytes).value_or("");
}

double Proc::SecondsSinceBoot() const {
  if (live_) return absl::ToDoubleSeconds(SystemClock().Steady());
  const std::string uptime = directory_.Read("uptime", 256).value_or("");
  double seconds = 0;
  return absl::SimpleAtod(uptime.substr(0, uptime.find(' ')), &seconds) ? seconds : 0;
}

// The small reads that come at every rescan. No container can put a link on these paths.
absl::StatusOr<string_view> Proc::ReadLine(const std::string& path, LineBuffer& buffer) const {
  if (!live_) {
    ASSIGN_OR_RETURN(const auto text, ReadProcFile(directory_, false, path, buffer.size()));
    return string_view(buffer.data(), text.copy(buffer.data(), buffer.size()));
  }
  const Fd file(::openat(directory_.fd(), path.c_str(), O_RDONLY | O_CLOEXEC));
  const ssize_t got = file.valid() ? ::read(file.get(), buffer.data(), buffer.size()) : -1;
  if (got < 0) return ErrnoError(errno, "read", path);
  return string_view(buffer.data(), got);
}

absl::StatusOr<ProcStat> Proc::ReadStatAt(const std::string& path) const {
  LineBuffer buffer;  // NOLINT(*-member-init): ReadLine fills it.
  ASSIGN_OR_RETURN(const auto text, ReadLine(path, buffer));
  auto stat = ParseProcStat(text);
  if (!stat) return absl::DataLossError("not a stat file");
  return *std::move(stat);
}

absl::StatusOr<ProcStat> Proc::ReadStat(int pid) const {
  auto stat = ReadStatAt(absl::StrCat(pid, "/stat"));
  if (!stat.ok()) return stat;
  stat->task = stat->zombie && stat->threads > 1 ? LiveThreadOf(*root_, pid) : pid;
  if (stat->task == pid) return stat;
  auto live = ReadStatAt(absl::StrCat(stat->task, "/stat"));
  if (!live.ok()) return stat;
  // These are each thread's own. The rest is the process's.
  live->task = stat->task;
  live->comm = stat->comm;
  live->start_ticks = stat->start_ticks;
  live->forked_without_exec = stat->forked_without_exec;
  return live;
}

absl::StatusOr<std::vector<int>> Proc::ListThreads(int pid, size_t max) const {
  ASSIGN_OR_RETURN(const auto entries, directory_.List(absl::StrCat(pid, "/task"), max));
  std::vector<int> threads;
  for (const DirEntry& entry : entries) {
    if (const auto id = ParseInteger<int>(entry.name)) threads.push_back(*id);
  }
  absl::c_sort(threads);
  return threads;
}

absl::StatusOr<std::string> Proc::ReadThreadName(int pid, int thread) const {
  LineBuffer buffer;  // NOLINT(*-member-init): ReadLine fills it.
  ASSIGN_OR_RETURN(const auto text, ReadLine(absl::StrCat(pid, "/task/", thread, "/comm"), buffer));
  return std::string(absl::StripSuffix(text, "\n").substr(0, kMaxTaskNameBytes));
}

absl::StatusOr<ProcStat> Proc::ReadThreadStat(int pid, int thread) const {
  return ReadStatAt(absl::StrCat(pid, "/task/", thread, "/stat"));
}

std::string Proc::ReadThreadStatus(int pid, int thread) const {
  return ReadOrEmpty(pid, absl::StrCat("task/", thread, "/status").c_str(), kMaxStatusBytes);
}

std::optional<uint64_t> Proc::ReadSleeps(int pid, int thread) const {
  const std::string status = ReadThreadStatus(pid, thread);
  return ParseInteger<uint64_t>(FindLineValue(status, "voluntary_ctxt_switches:").value_or(""));
}

// Linux has the file if it was built with CONFIG_SCHED_INFO.
std::optional<double> Proc::ReadRunDelay(int pid, int thread) const {
  const std::vector<std::string> fields =
      absl::StrSplit(ReadOrEmpty(pid, absl::StrCat("task/", thread, "/schedstat").c_str(), 256), ' ');
  const auto nanoseconds = fields.size() > 1 ? ParseInteger<uint64_t>(fields[1]) : std::nullopt;
  return nanoseconds ? std::optional(static_cast<double>(*nanoseconds) / 1e9) : std::nullopt;
}

std::optional<int> Proc::ReadOnlyCpu(int pid, int thread) const {
  if (own_pids_) return OnlyAllowedCpu(thread);
  const std::string status = ReadThreadStatus(pid, thread);
  return ParseInteger<int>(FindLineValue(status, "Cpus_allowed_list:").value_or(""));
}

std::optional<uint64_t> Proc::ReadRobustList(int thread) const {
  uint64_t head = 0;
  size_t bytes = 0;
  const bool found = own_pids_ && ::syscall(SYS_get_robust_list, thread, &head, &bytes) == 0 && head != 0;
  return found ? std::optional(head) : std::nullopt;
}

std::optional<uint64_t> Proc::ReadStackPointer(int pid, int thread) const {
  LineBuffer buffer;  // NOLINT(*-member-init): ReadLine fills it.
  return ParseStackPointer(ReadLine(absl::StrCat(pid, "/task/", thread, "/syscall"), buffer).value_or(""));
}

absl::StatusOr<Fd> Proc::OpenMemory(int pid) const {
  const std::string path = absl::StrCat(pid, "/mem");
  Fd memory(::openat(directory_.fd(), path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!memory.valid()) return ErrnoError(errno, "open", path);
  return memory;
}

std::vector<std::string> Proc::ReadArguments(int pid) const {
  return SplitArguments(ReadOrEmpty(pid, "cmdline", kMaxLaunchBytes));
}

std::optional<int> Proc::ReadAffinity(int pid) const {
  if (const auto cpus = own_pids_ ? CountAllowedCpus(pid) : std::nullopt) return cpus;
  const std::string status = ReadOrEmpty(pid, "status", kMaxStatusBytes);
  auto allowed = CpuList::Parse(FindLineValue(status, "Cpus_allowed_list:").value_or(""));
  const auto online = CpuList::Parse(root_->Read("sys/devices/system/cpu/online", 64 << 10).value_or(""));
  if (allowed && online) allowed = allowed->Intersect(*online);
  return allowed && !allowed->empty() ? std::optional(allowed->size()) : std::nullopt;
}

std::optional<int> Proc::ReadOwnPid(int pid) const {
  const std::string status = ReadOrEmpty(pid, "status", kMaxStatusBytes);
  const string_view pids = FindLineValue(status, "NSpid:").value_or("");
  return ParseInteger<int>(pids.substr(pids.rfind('\t') + 1));
}

bool Proc::InNestedPidNamespace(int pid) const {
  const std::string status = ReadOrEmpty(pid, "status", kMaxStatusBytes);
  const string_view pids = FindLineValue(status, "NSpid:").value_or("");
  return absl::StrContains(pids, '\t') && !absl::EndsWith(pids, "\t1");
}

std::vector<Mount> Proc::ReadMounts(int pid) const {
  return ParseMountinfo(ReadOrEmpty(pid, "mountinfo", kMaxMountinfoBytes));
}

}  // namespace cpulens
