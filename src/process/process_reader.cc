#include "process/process_reader.h"

#include <absl/algorithm/container.h>
#include <absl/time/clock.h>

#include <algorithm>

#include "model/fields.h"
#include "process/pools.h"
#include "process/provenance.h"
#include "process/records.h"

namespace cpulens {
namespace {

constexpr int kForksExamined = 4;  // Of one parent. The rest are taken to be like them.

// By the process's name, which needs no capability, or by its executable's.
ProcessRecord::Role RoleOf(string_view name) {
  using Role = ProcessRecord::Role;
  if (name == "runc" || name == "crun" ||
      StartsWithAny(name, {"runc:[", "crun-", "memfd:runc", "memfd:crun", "youki:["})) {
    return Role::kLauncher;
  }
  if (name == "pause" || name == "pod") return Role::kPause;
  if (name == "runsc" || StartsWithAny(name, {"runsc-sandbox", "runsc-gofer", "containerd-shim-kata"})) {
    return Role::kSandbox;
  }
  return Role::kWorkload;
}

double StartSeconds(const ProcStat& stat) { return TicksToSeconds(stat.start_ticks); }

ProcessFacts::Kind KindOfProcesses(const ProcessRecords& records) {
  const auto count = [&](ProcessRecord::Role role) {
    return static_cast<size_t>(absl::c_count_if(records, [&](const auto& entry) { return entry.second.role == role; }));
  };
  if (count(ProcessRecord::Role::kLauncher) == records.size()) return ProcessFacts::Kind::kStarting;
  if (count(ProcessRecord::Role::kPause) == records.size()) return ProcessFacts::Kind::kPause;
  return count(ProcessRecord::Role::kSandbox) > 0 ? ProcessFacts::Kind::kOpaque : ProcessFacts::Kind::kRunning;
}

// gVisor runs itself as /proc/self/exe, and crun by a descriptor's number. Each says what it is in its first argument.
bool GoesByItsFirstArgument(const std::string& comm) {
  return comm == "exe" || ParseInteger<int>(comm) || StartsWithAny(comm, {"containerd-shim", "runsc"});
}

// `recalled` is what an earlier reader found.
void TakeInRuntimes(Detections fresh, const std::vector<Detected>& recalled, ProcessRecord& record) {
  for (Detected& found : fresh.found) {
    const auto is_it = [&](const Detected& old) { return old.runtime.name == found.runtime.name; };
    const std::vector<Detected>& own = record.runtimes.found;
    if (const auto old = absl::c_find_if(own, is_it); old != own.end()) {
      KeepWhatWasKnown(*old, found);
      continue;
    }
    if (const auto old = absl::c_find_if(recalled, is_it); old != recalled.end()) KeepWhatWasKnown(*old, found);
    OpenWindow(record, found);
  }
  record.runtimes = std::move(fresh);
}

}  // namespace

ProcessReader::ProcessReader(const Dir& root, ReaderOptions options, Heartbeat heartbeat)
    : root_(root),
      options_(options),
      heartbeat_(std::move(heartbeat)),
      proc_(Proc::Open(root, options.from_inside)),
      binaries_(heartbeat_) {}

Process::Surroundings ProcessReader::Around(const ProcessRecords& records) {
  return {*proc_, records, binaries_, heartbeat_, options_.read_memory};
}

bool ProcessReader::IsCaller(int pid, const ProcStat& stat) const {
  return proc_->own_pids() && (pid == options_.caller || stat.parent == options_.caller);
}

// Updates the records from each process's stat file, and starts a new record where a process is new or has exec'ed.
void ProcessReader::Refresh(const ReadRequest& request, double now, ProcessRecords& records, ProcessFacts& facts) {
  ProcessRecords current;
  bool has_caller = false;
  for (size_t group = 0; group < request.groups.size(); ++group) {
    for (const int pid : request.groups[group]) {
      heartbeat_();
      auto stat = proc_->ReadStat(pid);
      facts.maps_denied = facts.maps_denied || absl::IsPermissionDenied(stat.status());
      if (!stat.ok() && !absl::IsNotFound(stat.status())) {
        AddProblem(facts.problems, ProblemFrom(stat.status(), "a process's stat"));
      }
      if (!stat.ok() || stat->zombie) continue;
      if (IsCaller(pid, *stat)) {
        has_caller = true;
        continue;
      }
      auto known = records.extract(pid);
      const bool same_process = known && known.mapped().stat.start_ticks == stat->start_ticks;
      // Without the right to read a process its image is hidden, and only its name shows an exec.
      const bool same_image = same_process && known.mapped().stat.image == stat->image &&
                              (known.mapped().stat.comm == stat->comm || !known.mapped().runtimes.found.empty());
      const ProcessRecord* before = same_process ? &known.mapped() : nullptr;
      ProcessRecord& record = same_image ? current.insert(std::move(known)).position->second : current[pid];
      record.stat = *std::move(stat);
      if (!same_image) {
        record.image_since = same_process ? now : StartSeconds(record.stat);
        BoundImage(before, record);
      }
      record.seen_at = now;
      record.children = 0;
      if (request.afresh) record.threads.ForgetNames();
      record.group = static_cast<int>(group);
    }
  }
  records = std::move(current);
  for (const auto& [pid, record] : records) {
    if (const auto parent = records.find(record.stat.parent); parent != records.end())
      parent->second.children = parent->second.children * 1'000'003 + pid;
  }
  if (records.empty() && !has_caller) facts.kind = ProcessFacts::Kind::kGone;
}

void ProcessReader::Identify(const ReadRequest& request, const ProcessRecords& records, ProcessFacts& facts) const {
  if (request.wants_name)
    facts.container_name = ContainerNameFromMounts(proc_->ReadMounts(records.begin()->second.stat.task));
  // Until it runs, its parent is the container runtime's passing process.
  if (request.provenance_of.empty() || facts.kind == ProcessFacts::Kind::kStarting) return;
  const auto first = absl::c_find_if(
      records, [&](const auto& entry) { return entry.second.stat.start_ticks == facts.first_start_ticks; });
  heartbeat_();
  if (first != records.end())
    facts.provenance = FindProvenance(root_, *proc_, request.provenance_of, first->second.stat.task);
}

bool ProcessReader::NeedsExamining(const ProcessRecord& record, double now, bool afresh) const {
  constexpr double kStartingSeconds = 30;
  constexpr double kMaxWaitSeconds = 60;
  if (record.examined_at == 0 || !proc_->live()) return true;
  // Trying again would only fill the audit log.
  if (record.maps_denied) return false;
  if (afresh) return true;
  // A library that is loaded later changes the size of the address space, and a reload replaces a server's workers.
  const bool may_differ =
      record.examined_bytes != record.stat.virtual_bytes ||
      (record.examined_children != record.children && !record.runtimes.found.empty()) ||
      (record.runtimes.still_starting && record.examined_at < record.image_since + kStartingSeconds);
  return may_differ &&
         now - record.examined_at >= std::min((record.examined_at - record.image_since) / 4, kMaxWaitSeconds);
}

void ProcessReader::Examine(int pid, double now, size_t thread_room, const ProcessFacts* known,
                            ProcessRecords& records) {
  ProcessRecord& record = records.at(pid);
  record.examined_at = now;
  record.examined_bytes = record.stat.virtual_bytes;
  record.examined_children = record.children;
  record.problems.clear();
  record.role = RoleOf(record.stat.comm);
  if (record.role == ProcessRecord::Role::kLauncher) return;

  Process process(pid, Around(records), record.problems);
  record.maps_denied = absl::IsPermissionDenied(process.Open());
  if (GoesByItsFirstArgument(record.stat.comm)) {
    const auto arguments = proc_->ReadArguments(record.stat.task);
    if (!arguments.empty()) record.role = RoleOf(BaseName(arguments[0]));
  }
  if (!process.Open().ok()) return;
  if (const auto role = RoleOf(process.ExecutableName()); role != ProcessRecord::Role::kWorkload) {
    record.role = role;
  }
  if (record.role == ProcessRecord::Role::kLauncher || record.role == ProcessRecord::Role::kSandbox) return;

  record.program_name = std::string(process.ExecutableName().substr(0, kMaxTaskNameBytes));
  ReadThreads(pid, now, thread_room, record, record.problems);
  Detections runtimes = Detect(process);
  record.program_inode = process.program_inode();
  record.malloc_arenas = process.malloc_arenas();
  record.loaded_makers = FindLoadedMakers(process.Mappings());
  ReadThreadStarts(process, pid, now, record);
  if (proc_->live()) {
    TakeInRuntimes(std::move(runtimes),
                   known != nullptr ? RecallRuntimes(*known, record.Id(pid)) : std::vector<Detected>(), record);
  } else {
    record.runtimes = std::move(runtimes);
  }
  if (record.problems.empty()) record.libraries_after = now;
  record.environment_denied = process.environment_denied();
  if (!record.runtimes.found.empty()) record.view = process.ReadView(options_.cgroup);
}

// If it exec'ed or ended meanwhile, what was read belongs to no one program. Neither does a refusal: Linux may answer
// EACCES for the links of a process that has just been reaped.
void ProcessReader::DiscardIfReplaced(int pid, ProcessRecord& record) const {
  if (!proc_->live()) return;
  if (const auto after = proc_->ReadStat(pid);
      after.ok() && after->image == record.stat.image && after->task == record.stat.task) {
    record.stat.asleep = after->asleep;
    return;
  }
  record.runtimes = {};
  record.maps_denied = false;
  record.environment_denied = false;
  record.problems.clear();
  record.examined_at = 0;
}

// A health check or a `kubectl exec` enters from outside and is soon gone. It is not the workload.
bool ProcessReader::IsVisitor(int pid, const ProcessRecords& records, double now) const {
  constexpr double kVisitSeconds = 10;
  if (!proc_->live() || now - StartSeconds(records.at(pid).stat) > kVisitSeconds) return false;
  for (size_t steps = 0; steps < records.size() && records.contains(records.at(pid).stat.parent); ++steps) {
    pid = records.at(pid).stat.parent;
  }
  const ProcStat& entry = records.at(pid).stat;
  const bool came_later = absl::c_any_of(records, [&](const auto& other) {
    const bool works = other.second.role == ProcessRecord::Role::kWorkload || !other.second.runtimes.found.empty();
    return works && other.second.stat.start_ticks < entry.start_ticks;
  });
  return came_later && proc_->InNestedPidNamespace(pid);
}

void ProcessReader::ReadThreads(int pid, double now, size_t room, ProcessRecord& record,
                                std::vector<Problem>& problems) {
  const absl::Status status =
      record.threads.Update(*proc_, {pid, record.stat, record.program_name}, room, now, heartbeat_);
  if (absl::IsResourceExhausted(status)) {
    AddProblem(problems, {"too_many", absl::StrCat("only ", kMaxThreads, " of its threads are read")});
  }
}

void ProcessReader::ReadThreadStarts(Process& process, int pid, double now, ProcessRecord& record) {
  if (record.maps_denied) return;
  record.threads.ReadStarts(process, pid, now, heartbeat_);
  record.memory_denied = record.memory_denied || process.memory_denied();
}

void ProcessReader::Observe(int pid, double now, ProcessRecords& records, std::vector<Problem>& problems) {
  ProcessRecord& record = records.at(pid);
  Process process(pid, Around(records), problems);
  ReadThreadStarts(process, pid, now, record);
  for (Detected& found : record.runtimes.found) {
    const auto observe = KindOf(found.runtime).observe;
    if (observe == nullptr) continue;
    found.observed = observe(process, found);
    record.memory_denied = record.memory_denied || process.memory_denied();
  }
}

// Pools are judged without these if need be, so what cannot be read is no problem.
const PoolHints& ProcessReader::HintsOf(int pid, const ProcessFacts* known, ProcessRecords& records) {
  ProcessRecord& record = records.at(pid);
  if (record.hints) return *record.hints;
  if (record.maps_denied) return record.hints.emplace();
  heartbeat_();
  std::vector<Problem> ignored;
  Process process(pid, Around(records), ignored);
  record.hints = FindPoolHints(process.ReadTitle(), process.ReadLaunch());
  if (known != nullptr) RecallHints(*known, pid, *record.hints);
  return *record.hints;
}

// A worker takes its title a moment after it starts.
WorkerTitle ProcessReader::TitleOf(double now, ProcessRecord& record) {
  constexpr double kNamingSeconds = 5;
  if (record.title) return *record.title;
  heartbeat_();
  const WorkerTitle title = ReadWorkerTitle(proc_->ReadArguments(record.stat.task));
  if (now - StartSeconds(record.stat) >= kNamingSeconds) record.title = title;
  return title;
}

std::vector<Pool> ProcessReader::PoolsOf(const Grouping& grouping, const ReadRequest& request, double now,
                                         ProcessRecords& records) {
  PoolSources sources{[&](int pid) -> const PoolHints& { return HintsOf(pid, request.known.get(), records); },
                      [&](int pid) { return TitleOf(now, records.at(pid)); }};
  if (request.throttled) {
    sources.thread_stat = [this](int pid, int thread) {
      auto stat = proc_->ReadThreadStat(pid, thread);
      return stat.ok() ? std::optional(*std::move(stat)) : std::nullopt;
    };
  }
  return FindPools(records, grouping, sources);
}

// Processes that find no room stay due, and so have their turn at the next read.
std::vector<Spin> ProcessReader::MeasureSpins(double now, ProcessRecords& records) {
  constexpr size_t kThreadsPerRead = 2048;
  const double min_window_seconds = options_.caller ? 1 : 30;
  std::vector<SpinMeter::Reading> readings;
  size_t threads_read = 0;
  for (auto& entry : records) {
    ProcessRecord& record = entry.second;
    const auto read_launch = [&] {
      std::vector<Problem> ignored;
      return Process(entry.first, Around(records), ignored).ReadLaunch();
    };
    if (threads_read < kThreadsPerRead) {
      heartbeat_();
      threads_read += record.spin.Update(*proc_, {entry.first, record.stat, record.threads.all(), read_launch}, now,
                                         min_window_seconds);
    }
    readings.insert(readings.end(), record.spin.readings().begin(), record.spin.readings().end());
  }
  return SumUpSpins(readings);
}

ProcessFacts ProcessReader::Run(const ReadRequest& request) {
  if (!proc_.ok()) return {.kind = ProcessFacts::Kind::kGone};
  ProcessFacts facts;
  const double now = proc_->SecondsSinceBoot();
  ProcessRecords& records = containers_[request.key];
  Refresh(request, now, records, facts);
  if (records.empty()) return facts;

  std::map<int, int> forks;
  size_t thread_room = kMaxThreads;
  for (auto& [pid, record] : records) {
    const auto parent = records.find(record.stat.parent);
    const bool like_its_siblings = record.stat.forked_without_exec && parent != records.end() &&
                                   parent->second.stat.image == record.stat.image &&
                                   ++forks[parent->first] > kForksExamined;
    heartbeat_();
    if (!like_its_siblings && NeedsExamining(record, now, request.afresh)) {
      Examine(pid, now, thread_room, request.known.get(), records);
      DiscardIfReplaced(pid, record);
    }
    if (record.role == ProcessRecord::Role::kLauncher) continue;
    if (proc_->live() && !record.runtimes.found.empty()) {
      const double later = proc_->SecondsSinceBoot();
      NarrowWindows(later, absl::ToDoubleSeconds(absl::Now() - absl::UnixEpoch()) - later, record);
    }
    if (record.role != ProcessRecord::Role::kSandbox) ReadThreads(pid, now, thread_room, record, facts.problems);
    thread_room -= record.threads.size();
    Observe(pid, now, records, facts.problems);
    facts.malloc_arenas = std::max(facts.malloc_arenas, record.malloc_arenas);
    facts.maps_denied = facts.maps_denied || record.maps_denied;
    facts.environment_denied = facts.environment_denied || record.environment_denied;
    for (const Problem& problem : record.problems) AddProblem(facts.problems, problem);
    if (facts.first_start_ticks == 0 || record.stat.start_ticks < facts.first_start_ticks) {
      facts.first_start_ticks = record.stat.start_ticks;
    }
  }
  facts.kind = KindOfProcesses(records);
  Identify(request, records, facts);
  if (facts.kind == ProcessFacts::Kind::kOpaque) return facts;

  Grouping grouping = GroupRuntimes(records, [&](int pid) { return IsVisitor(pid, records, now); });
  facts.pools = PoolsOf(grouping, request, now, records);
  facts.spins = MeasureSpins(now, records);
  for (const auto& [pid, record] : records) facts.threads += grouping.skipped.contains(pid) ? 0 : record.stat.threads;
  facts.threads = std::min(facts.threads, kMaxCount);
  facts.detected_runtimes = std::move(grouping.detected_runtimes);
  // Those that size their own pools matter most.
  absl::c_stable_partition(facts.detected_runtimes, [](const DetectedRuntime& detected) {
    return KindOf(detected.runtime).sizing == Sizing::kOwnPools;
  });
  if (facts.detected_runtimes.size() > kMaxRuntimes) {
    facts.detected_runtimes.resize(kMaxRuntimes);
    AddProblem(facts.problems, {"too_many", absl::StrCat("only ", kMaxRuntimes, " of its runtimes are shown")});
  }
  for (DetectedRuntime& detected : facts.detected_runtimes)
    detected.affinity_cpus = proc_->ReadAffinity(records.at(detected.process.pid).stat.task);
  return facts;
}

}  // namespace cpulens
