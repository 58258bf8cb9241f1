#include "process/proc.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <fcntl.h>
#include <sched.h>

#include <array>
#include <cerrno>
#include <ctime>

#include "host/cpu_list.h"
#include "host/problem.h"

namespace cpulens {
namespace {

constexpr size_t kMostStatusBytes = 1 << 20;  // Its list of groups can be long.

}  // namespace

absl::StatusOr<std::string> ReadProcFile(const Dir& directory, bool live, string_view path, size_t max_bytes) {
  const auto file = live ? directory.OpenFile(path) : directory.OpenUntrusted(path);
  if (!file.ok()) return file.status();
  return file->ReadAll(max_bytes);
}

Proc::Proc(const Dir& root, Dir directory)
    : root_(&root),
      directory_(std::move(directory)),
      live_(directory_.filesystem() == Filesystem::kProc),
      own_pids_(live_ && directory_.ReadLink("self").value_or("") == absl::StrCat(::getpid())),
      node_cgroup_namespace_(directory_.ReadLink("1/ns/cgroup").value_or("")) {}

absl::StatusOr<Proc> Proc::Open(const Dir& root) {
  auto directory = root.Subdir("proc");
  if (!directory.ok()) return directory.status();
  return Proc(root, *std::move(directory));
}

std::string Proc::ReadOrEmpty(int pid, const char* name, size_t max_bytes) const {
  return ReadProcFile(directory_, live_, absl::StrCat(pid, "/", name), max_bytes).value_or("");
}

double Proc::SecondsSinceBoot() const {
  timespec now{};
  if (live_ && ::clock_gettime(CLOCK_BOOTTIME, &now) == 0) {
    return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
  }
  const std::string uptime = directory_.Read("uptime", 256).value_or("");
  double seconds = 0;
  return absl::SimpleAtod(uptime.substr(0, uptime.find(' ')), &seconds) ? seconds : 0;
}

absl::StatusOr<ProcStat> Proc::ReadStat(int pid) const {
  const std::string path = absl::StrCat(pid, "/stat");
  std::optional<ProcStat> stat;
  if (live_) {
    // The one read that every process costs at every rescan. No container can put a link on this path.
    std::array<char, 2048> buffer;  // NOLINT(*-member-init): read fills it.
    const Fd file(::openat(directory_.fd(), path.c_str(), O_RDONLY | O_CLOEXEC));
    const ssize_t got = file.valid() ? ::read(file.get(), buffer.data(), buffer.size()) : -1;
    if (got < 0) return ErrnoError(errno, "read", path);
    stat = ParseProcStat(string_view(buffer.data(), got));
  } else {
    const auto text = ReadProcFile(directory_, false, path, 4096);
    if (!text.ok()) return text.status();
    stat = ParseProcStat(*text);
  }
  if (!stat) return absl::DataLossError("not a stat file");
  return *std::move(stat);
}

std::vector<std::string> Proc::ReadArguments(int pid) const {
  return SplitArguments(ReadOrEmpty(pid, "cmdline", kMostLaunchBytes));
}

std::optional<int> Proc::ReadAffinity(int pid) const {
  cpu_set_t mask{};
  if (own_pids_ && ::sched_getaffinity(pid, sizeof mask, &mask) == 0) return CPU_COUNT(&mask);
  const std::string status = ReadOrEmpty(pid, "status", kMostStatusBytes);
  auto allowed = CpuList::Parse(FindLineValue(status, "Cpus_allowed_list:").value_or(""));
  const auto online = CpuList::Parse(root_->Read("sys/devices/system/cpu/online", 64 << 10).value_or(""));
  if (allowed && online) allowed = allowed->Intersect(*online);
  return allowed && !allowed->empty() ? std::optional(allowed->size()) : std::nullopt;
}

bool Proc::InNestedPidNamespace(int pid) const {
  const std::string status = ReadOrEmpty(pid, "status", kMostStatusBytes);
  const string_view pids = FindLineValue(status, "NSpid:").value_or("");
  return absl::StrContains(pids, '\t') && !absl::EndsWith(pids, "\t1");
}

std::vector<Mount> Proc::ReadMounts(int pid) const {
  return ParseMountinfo(ReadOrEmpty(pid, "mountinfo", kMostMountinfoBytes));
}

}  // namespace cpulens
