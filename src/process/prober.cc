#include "process/prober.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <fcntl.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <ctime>

#include "host/cpu_list.h"
#include "runtimes/traits.h"

namespace cpulens {
namespace {

constexpr size_t kMostStatusBytes = 1 << 20;  // Its list of groups can be long.
constexpr int kForksExamined = 4;             // Of one parent. The rest are taken to be like them.

bool StartsWithAny(string_view text, std::initializer_list<string_view> prefixes) {
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [&](string_view prefix) { return absl::StartsWith(text, prefix); });
}

// By the process's name, which needs no capability, or by its executable's.
ProcessRecord::Role RoleOf(string_view name) {
  using Role = ProcessRecord::Role;
  if (name == "runc" || name == "crun" || StartsWithAny(name, {"runc:[", "memfd:runc", "memfd:crun", "youki:["})) {
    return Role::kLauncher;
  }
  if (name == "pause" || name == "pod") return Role::kPause;
  if (name == "runsc" || StartsWithAny(name, {"runsc-sandbox", "runsc-gofer", "containerd-shim-kata"})) {
    return Role::kSandbox;
  }
  return Role::kWorkload;
}

double StartSeconds(const ProcStat& stat) { return static_cast<double>(stat.start_ticks) / kTicksPerSecond; }

Probe::Kind KindOf(const ProcessRecords& records) {
  const auto count = [&](ProcessRecord::Role role) {
    return static_cast<size_t>(
        std::count_if(records.begin(), records.end(), [&](const auto& entry) { return entry.second.role == role; }));
  };
  if (records.empty()) return Probe::Kind::kGone;
  if (count(ProcessRecord::Role::kLauncher) == records.size()) return Probe::Kind::kStarting;
  if (count(ProcessRecord::Role::kPause) == records.size()) return Probe::Kind::kPause;
  return count(ProcessRecord::Role::kSandbox) > 0 ? Probe::Kind::kOpaque : Probe::Kind::kRunning;
}

// A process that retitles itself, or whose files are replaced, still is what it was.
void KeepWhatWasKnown(const Detection& before, Detection& now) {
  for (Runtime& runtime : now.runtimes) {
    for (const Runtime& old : before.runtimes) {
      const bool lost = (runtime.overrides_unknown && !old.overrides_unknown) ||
                        (runtime.version.empty() && !old.version.empty()) || runtime.traits.size() < old.traits.size();
      if (old.name == runtime.name && lost) runtime = old;
    }
  }
  if (!now.started_unix_ms) now.started_unix_ms = before.started_unix_ms;
}

}  // namespace

Prober::Prober(const Dir& root, CgroupVersion version, Heartbeat heartbeat)
    : root_(root),
      version_(version),
      heartbeat_(std::move(heartbeat)),
      proc_(root.Subdir("proc")),
      binaries_(heartbeat_) {
  if (!proc_.ok()) return;
  live_ = proc_->filesystem() == Filesystem::kProc;
  own_pids_ = live_ && proc_->ReadLink("self").value_or("") == absl::StrCat(::getpid());
  node_cgroup_namespace_ = proc_->ReadLink("1/ns/cgroup").value_or("");
}

double Prober::SecondsSinceBoot() const {
  timespec now{};
  if (live_ && ::clock_gettime(CLOCK_BOOTTIME, &now) == 0) {
    return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
  }
  const std::string uptime = proc_->Read("uptime", 256).value_or("");
  double seconds = 0;
  return absl::SimpleAtod(uptime.substr(0, uptime.find(' ')), &seconds) ? seconds : 0;
}

absl::StatusOr<ProcStat> Prober::ReadStat(int pid) const {
  const std::string path = absl::StrCat(pid, "/stat");
  std::optional<ProcStat> stat;
  if (live_) {
    // The one read that every process costs at every rescan. No container can put a link on this path.
    std::array<char, 2048> buffer;  // NOLINT(*-member-init): read fills it.
    const Fd file(::openat(proc_->fd(), path.c_str(), O_RDONLY | O_CLOEXEC));
    const ssize_t got = file.valid() ? ::read(file.get(), buffer.data(), buffer.size()) : -1;
    if (got < 0) return ErrnoError(errno, "read", path);
    stat = ParseProcStat(string_view(buffer.data(), got));
  } else {
    const auto text = ReadProcFile(*proc_, false, path, 4096);
    if (!text.ok()) return text.status();
    stat = ParseProcStat(*text);
  }
  if (!stat) return absl::DataLossError("not a stat file");
  return *std::move(stat);
}

std::vector<std::string> Prober::ReadArguments(int pid) const {
  return SplitArguments(ReadProcFile(*proc_, live_, absl::StrCat(pid, "/cmdline"), kMostLaunchBytes).value_or(""));
}

std::optional<int> Prober::ReadAffinity(int pid) const {
  cpu_set_t mask{};
  if (own_pids_ && ::sched_getaffinity(pid, sizeof mask, &mask) == 0) return CPU_COUNT(&mask);
  const std::string status = ReadProcFile(*proc_, live_, absl::StrCat(pid, "/status"), kMostStatusBytes).value_or("");
  auto allowed = CpuList::Parse(FindLineValue(status, "Cpus_allowed_list:").value_or(""));
  const auto online = CpuList::Parse(root_.Read("sys/devices/system/cpu/online", 64 << 10).value_or(""));
  if (allowed && online) allowed = allowed->Intersect(*online);
  return allowed && !allowed->empty() ? std::optional(allowed->size()) : std::nullopt;
}

bool Prober::InNestedPidNamespace(int pid) const {
  const std::string status = ReadProcFile(*proc_, live_, absl::StrCat(pid, "/status"), kMostStatusBytes).value_or("");
  const string_view pids = FindLineValue(status, "NSpid:").value_or("");
  return absl::StrContains(pids, '\t') && !absl::EndsWith(pids, "\t1");
}

// Updates the records from each process's stat file, and starts a new record where a process is new or has exec'ed.
void Prober::Refresh(const ProbeRequest& request, double now, ProcessRecords& records, Probe& probe) {
  ProcessRecords current;
  for (size_t group = 0; group < request.groups.size(); ++group) {
    for (const int pid : request.groups[group]) {
      heartbeat_();
      auto stat = ReadStat(pid);
      probe.maps_denied = probe.maps_denied || absl::IsPermissionDenied(stat.status());
      if (!stat.ok() && !absl::IsNotFound(stat.status())) {
        AddProblem(probe.problems, ProblemFrom(stat.status(), "a process's stat"));
      }
      if (!stat.ok() || stat->zombie) continue;
      auto known = records.extract(pid);
      const bool same_process = known && known.mapped().stat.start_ticks == stat->start_ticks;
      // Without the right to read a process its image is hidden, and only its name shows an exec.
      const bool same_image = same_process && known.mapped().stat.image == stat->image &&
                              (known.mapped().stat.comm == stat->comm || !known.mapped().detection.runtimes.empty());
      ProcessRecord& record = same_image ? current.insert(std::move(known)).position->second : current[pid];
      if (!same_image) record.image_since = same_process ? now : StartSeconds(*stat);
      record.stat = *std::move(stat);
      record.group = static_cast<int>(group);
    }
  }
  records = std::move(current);
}

bool Prober::NeedsExamining(const ProcessRecord& record, double now) const {
  constexpr double kStartingSeconds = 30;
  constexpr double kLongestWaitSeconds = 60;
  if (record.examined_at == 0 || !live_) return true;
  // Trying again would only fill the audit log.
  if (record.maps_denied) return false;
  // A library that is loaded later changes the size of the address space.
  const bool may_differ =
      record.examined_bytes != record.stat.virtual_bytes ||
      (record.detection.worth_another_look && record.examined_at < record.image_since + kStartingSeconds);
  return may_differ &&
         now - record.examined_at >= std::min((record.examined_at - record.image_since) / 4, kLongestWaitSeconds);
}

void Prober::Examine(int pid, double now, ProcessRecords& records) {
  ProcessRecord& record = records.at(pid);
  record.examined_at = now;
  record.examined_bytes = record.stat.virtual_bytes;
  record.problems.clear();
  record.role = RoleOf(record.stat.comm);
  if (record.role == ProcessRecord::Role::kLauncher) return;

  auto process = Process::Open(*proc_, pid, binaries_, record.problems);
  record.maps_denied = absl::IsPermissionDenied(process.status());
  // gVisor runs itself as /proc/self/exe, and says what it is in its first argument.
  if (record.stat.comm == "exe" || StartsWithAny(record.stat.comm, {"containerd-shim", "runsc"})) {
    const auto arguments = ReadArguments(pid);
    if (!arguments.empty()) record.role = RoleOf(BaseName(arguments[0]));
  }
  if (!process.ok()) return;
  if (const auto role = RoleOf(BaseName(process->executable().path)); role != ProcessRecord::Role::kWorkload) {
    record.role = role;
  }
  if (record.role == ProcessRecord::Role::kLauncher || record.role == ProcessRecord::Role::kSandbox) return;

  const int parent = record.stat.parent;
  Detection detection =
      Detect(*process, [&] { return records.contains(parent) ? ReadArguments(parent) : std::vector<std::string>(); });
  if (live_) KeepWhatWasKnown(record.detection, detection);
  record.detection = std::move(detection);
  record.program_inode = process->program_inode();
  record.environment_denied = process->environment_denied();
  if (!record.detection.runtimes.empty()) record.view = process->ReadView(version_, node_cgroup_namespace_);

  // If it exec'ed or ended meanwhile, what was read belongs to no one program.
  if (const auto after = ReadStat(pid); live_ && (!after.ok() || after->image != record.stat.image)) {
    record.detection = {};
    record.problems.clear();
    record.examined_at = 0;
  }
}

// A health check or a `kubectl exec` enters from outside and is soon gone. It is not the workload.
bool Prober::IsVisitor(int pid, const ProcessRecords& records, double now) const {
  constexpr double kVisitSeconds = 10;
  if (!live_ || now - StartSeconds(records.at(pid).stat) > kVisitSeconds) return false;
  for (size_t steps = 0; steps < records.size() && records.contains(records.at(pid).stat.parent); ++steps) {
    pid = records.at(pid).stat.parent;
  }
  const ProcStat& entry = records.at(pid).stat;
  const bool came_later = std::any_of(records.begin(), records.end(), [&](const auto& other) {
    return other.second.role == ProcessRecord::Role::kWorkload && other.second.stat.start_ticks < entry.start_ticks;
  });
  return came_later && InNestedPidNamespace(pid);
}

void Prober::Complete(const ProcessRecords& records, Sighting& sighting) const {
  sighting.affinity_cpus = ReadAffinity(sighting.process.pid);
  if (sighting.runtime.name != "nginx") return;
  int workers = 0;
  for (const auto& [pid, record] : records) {
    if (record.stat.parent != sighting.process.pid) continue;
    heartbeat_();
    const auto title = ReadArguments(pid);
    if (!title.empty() && absl::StartsWith(title[0], "nginx: worker process") &&
        !absl::StrContains(title[0], "shutting")) {
      ++workers;
    }
  }
  if (workers > 0) sighting.runtime.traits[trait::kObservedCpus] = workers;
}

Probe Prober::Run(const ProbeRequest& request) {
  Probe probe;
  if (!proc_.ok()) {
    probe.kind = Probe::Kind::kGone;
    return probe;
  }
  const double now = SecondsSinceBoot();
  ProcessRecords& records = containers_[request.key];
  Refresh(request, now, records, probe);

  std::map<int, int> forks;
  for (auto& [pid, record] : records) {
    const auto parent = records.find(record.stat.parent);
    const bool like_its_siblings = record.stat.forked_without_exec && parent != records.end() &&
                                   parent->second.stat.image == record.stat.image &&
                                   ++forks[parent->first] > kForksExamined;
    heartbeat_();
    if (!like_its_siblings && NeedsExamining(record, now)) Examine(pid, now, records);
    if (record.role == ProcessRecord::Role::kLauncher) continue;
    probe.maps_denied = probe.maps_denied || record.maps_denied;
    probe.environment_denied = probe.environment_denied || record.environment_denied;
    for (const Problem& problem : record.problems) AddProblem(probe.problems, problem);
    if (probe.first_start_ticks == 0 || record.stat.start_ticks < probe.first_start_ticks) {
      probe.first_start_ticks = record.stat.start_ticks;
    }
  }
  probe.kind = KindOf(records);
  if (request.wants_name && !records.empty()) {
    const auto mounts =
        ReadProcFile(*proc_, live_, absl::StrCat(records.begin()->first, "/mountinfo"), kMostMountinfoBytes);
    probe.container_name = ContainerNameFromMounts(ParseMountinfo(mounts.value_or("")));
  }
  if (probe.kind == Probe::Kind::kOpaque) return probe;

  probe.sightings = GroupSightings(records, [&](int pid) { return IsVisitor(pid, records, now); });
  if (probe.sightings.size() > kMostRuntimes) {
    probe.sightings.resize(kMostRuntimes);
    AddProblem(probe.problems, {"too_many", absl::StrCat("only ", kMostRuntimes, " of its runtimes are shown")});
  }
  for (Sighting& sighting : probe.sightings) Complete(records, sighting);
  return probe;
}

}  // namespace cpulens
