#include "agent/watched_container.h"

#include <absl/algorithm/container.h>

#include <algorithm>

#include "diagnosis/diagnose.h"
#include "model/load_state.h"
#include "runtimes/kinds.h"

namespace cpulens {
namespace {

bool SameLimits(const std::vector<ProcessGroup>& a, const std::vector<ProcessGroup>& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](const auto& x, const auto& y) { return x.limits == y.limits; });
}

absl::Time AtTicks(absl::Time booted, uint64_t ticks) { return booted + absl::Seconds(TicksToSeconds(ticks)); }

std::vector<std::vector<int>> PidsToRead(const std::vector<ProcessGroup>& groups) {
  std::vector<std::vector<int>> pids;
  size_t room = kMaxProcesses;
  for (const ProcessGroup& group : groups) {
    const size_t taken = std::min(room, group.pids.size());
    if (taken > 0) pids.emplace_back(group.pids.begin(), group.pids.begin() + static_cast<std::ptrdiff_t>(taken));
    room -= taken;
  }
  return pids;
}

bool IsStillChoosing(absl::Time now, const RuntimeFacts& runtime, const RuntimeStart& start) {
  return runtime.detected.observed.cpus && now - start.time < kStartupTime && start.changes == 0 &&
         start.limits == runtime.settings.limits && start.pinned_cpus == runtime.settings.pinned_cpus;
}

Problem FailureOf(Readers::Outcome::Kind kind) {
  using enum Readers::Outcome::Kind;
  if (kind == kNoReader) return {"timeout", "no process reader is free: too many have crashed or hang"};
  if (kind == kTimeout) return {"timeout", "a read of its processes or files did not finish in time"};
  return {"crashed", "the reader ended while it read this container"};
}

}  // namespace

WatchedContainer::WatchedContainer(uint64_t key, absl::Time now, bool seen_created, const History& restored,
                                   NodeContext& node)
    : key_(key),
      node_(node),
      tracker_(now, seen_created, restored.Shifted(-node.clock_step)),
      started_at_(seen_created ? now : absl::InfinitePast()) {}

void WatchedContainer::NoteFactsChanged() {
  ++facts_revision_;
  ++node_.revisions.snapshot;
  // What seemed to be a pause container can turn out to be a workload.
  if (std::exchange(was_stored_, is_stored()) != is_stored()) ++node_.revisions.history;
}

void WatchedContainer::NoteHistoryChanged() {
  ++history_revision_;
  if (is_stored()) ++node_.revisions.history;
  NoteFactsChanged();
}

void WatchedContainer::Update(absl::Time now, absl::Time events_until, ContainerCgroup cgroup, bool seen_live) {
  if (cgroup.Pids().size() > kMaxProcesses) {
    AddProblem(cgroup.problems, {"too_many", absl::StrCat("only ", kMaxProcesses, " of its processes are examined")});
  }
  const ContainerCgroup& before = evidence_.cgroup;
  const bool new_limits = cgroup.limits != before.limits || !SameLimits(cgroup.groups, before.groups);
  const bool differs = new_limits || cgroup.pod_share != before.pod_share || cgroup.problems != before.problems ||
                       cgroup.hidden_processes != before.hidden_processes || cgroup.burst_us != before.burst_us;
  const auto update = [&] { evidence_.cgroup = std::move(cgroup); };
  if (cgroup.Pids() != before.Pids() || !cgroup.limits || cgroup.hidden_processes != before.hidden_processes) {
    ChangeKeepingFinalFacts(update);
  } else {
    if (new_limits) final_facts_.Forget();
    update();
  }
  if (new_limits) limits_changed_since_request_ = true;
  if (differs) NoteFactsChanged();
  if (new_limits) UpdateByLoad();
  NoteCgroupRead(now, events_until, seen_live);
}

void WatchedContainer::Update(absl::Time now, absl::Time events_until, const QuickCheck& check) {
  evidence_.cgroup.counters = check.counters;
  evidence_.cgroup.activity = check.activity;
  NoteCgroupRead(now, events_until, false);
}

void WatchedContainer::NoteCgroupRead(absl::Time now, absl::Time events_until, bool seen_live) {
  read_at_ = now;
  meter_.NoteOwnCounters();
  const StableInterval::Reading reading{now, events_until, cgroup().activity, false, !evidence_.has_processes()};
  if (tracker_.NoteReading(reading, cgroup().limits, seen_live)) NoteHistoryChanged();
  if (IsHidden(evidence_, node_) && tracker_.NoteRunning(now, {}, false)) NoteHistoryChanged();
  UpdateRecentLimits(now);
  if (counted_ != facts_revision_) UpdateCounts(now);
  if (counted_ != facts_revision_ || missing_since_) CountProblems(now);
  counted_ = facts_revision_;
}

// They matter only where a count is observed.
void WatchedContainer::UpdateRecentLimits(absl::Time now) {
  constexpr absl::Duration kFollowing = absl::Seconds(90);  // An idle Go program reads its limits once a minute.
  const auto& process_facts = evidence_.process_facts;
  const bool observed =
      process_facts && absl::c_any_of(process_facts->detected_runtimes,
                                      [](const DetectedRuntime& detected) { return detected.observed.cpus; });
  Set(evidence_.recent_limits, observed ? tracker_.LimitsSince(now - kFollowing) : std::vector<Limits>());
}

void WatchedContainer::NoteLoad(LoadSample reading) {
  meter_.Note(std::move(reading),
              was_seen_starting() ? std::optional(absl::ToDoubleSeconds(Age(read_at_))) : std::nullopt,
              cgroup().limits.value_or(Limits()));
  if (!steps_.has_begun()) EndStep();
}

void WatchedContainer::SampleLoad(const std::vector<LoadSample>& earlier, std::optional<double> pressure_seconds) {
  meter_.Restore(earlier, cgroup().limits.value_or(Limits()));
  meter_.Sample(pressure_seconds);
  sampled_at_ = read_at_;
  if (const auto& reading = meter_.reading()) {
    const absl::Duration pause = absl::Seconds(earlier.empty() ? -1 : reading->taken - earlier.back().taken);
    if (pause >= absl::ZeroDuration() && pause <= kLongestStep)
      steps_.BeginStep(StepMeter::TotalsOf(read_at_ - pause, earlier.back()));
    steps_.EndStep(StepMeter::TotalsOf(read_at_, *reading));
  }
  final_facts_.Expire(read_at_, usage_seconds());
  UpdateByLoad();
}

void WatchedContainer::UpdateByLoad() {
  const std::optional<Load> load = CurrentLoad();
  const bool throttled = load && load->throttled();
  if (throttled != evidence_.throttled) ++workload_revision_;
  Set(evidence_.throttled, throttled);
  Set(evidence_.constraint, ConstraintOf(load));

  // A reader's first measure is since the start, and the load may show that this spinning is over.
  std::vector<Spin> spins = evidence_.process_facts ? evidence_.process_facts->spins : std::vector<Spin>();
  if (load && load->usage_cpus)
    std::erase_if(spins, [&](const Spin& spin) { return spin.since_start && ToCpus(spin.cpus) > *load->usage_cpus; });
  Set(evidence_.spins, std::move(spins));
}

std::optional<double> WatchedContainer::ProcessAgeAt(absl::Time time) const {
  const std::optional<double> uptime = node_.booted ? absl::ToDoubleSeconds(time - *node_.booted) : node_.uptime;
  // A plain cgroup, and so its counters, can be far older than the processes in it.
  if (!uptime || first_start_ticks_ == 0 || cgroup().name.platform.kind == Platform::Kind::kCgroup) return std::nullopt;
  return *uptime - TicksToSeconds(first_start_ticks_);
}

Load WatchedContainer::Measure(const std::vector<LoadSample>& samples, absl::Time time) const {
  Load load = MeasureLoad(samples, ProcessAgeAt(time));
  AssessLoad(cgroup().limits, load);
  return load;
}

std::optional<Load> WatchedContainer::CurrentLoad() const {
  if (meter_.samples().empty()) return std::nullopt;
  return Measure(meter_.samples(), sampled_at_);
}

std::optional<Load> WatchedContainer::LoadSoFar() const {
  if (!meter_.samples().empty() || !cgroup().limits) return CurrentLoad();
  LoadSample sample{.usage_seconds = cgroup().counters.usage_seconds};
  sample.AddLevel(0, counters(), std::nullopt);
  return Measure({sample}, read_at_);
}

ReadRequest WatchedContainer::BeginProcessRead(absl::Time now, bool afresh) {
  requested_at_ = now;
  limits_changed_since_request_ = false;
  const auto& process_facts = evidence_.process_facts;
  const bool has_provenance = process_facts && process_facts->provenance && !afresh;
  const bool has_name = evidence_.named || (process_facts && !process_facts->container_name.empty());
  return {.key = key_,
          .groups = PidsToRead(cgroup().groups),
          .wants_name = cgroup().pod && !has_name && !evidence_.is_pause(),
          .has_result = process_facts && !evidence_.failure,
          .throttled = evidence_.throttled,
          .afresh = afresh,
          .provenance_of = evidence_.is_outside_pods() && !has_provenance ? cgroup().name.id : "",
          .known = process_facts};
}

WatchedContainer::Effects WatchedContainer::Accept(absl::Time now, Readers::Outcome outcome) {
  const bool was_throttled = evidence_.throttled;
  if (outcome.kind == Readers::Outcome::Kind::kAnswered) {
    ChangeKeepingFinalFacts([&] { AcceptFacts(std::move(outcome.result.process_facts)); });
  } else if (outcome.kind != Readers::Outcome::Kind::kUnchanged) {
    ChangeKeepingFinalFacts([&] { evidence_.failure = FailureOf(outcome.kind); });
  }
  Effects effects{.became_throttled = evidence_.throttled && !was_throttled};
  if (evidence_.failure) {
    NoteFactsChanged();
  } else {
    effects.startup_progressed = TrackStarts(now);
  }
  if (std::exchange(counted_, facts_revision_) != facts_revision_) CountProblems(now);
  return effects;
}

void WatchedContainer::AcceptFacts(ProcessFacts facts) {
  const std::shared_ptr<const ProcessFacts>& last = evidence_.process_facts;
  // The name and the provenance are read only when they are asked for.
  if (last && facts.container_name.empty()) facts.container_name = last->container_name;
  if (last && !facts.provenance) facts.provenance = last->provenance;
  if (facts.first_start_ticks != 0) first_start_ticks_ = facts.first_start_ticks;
  const bool differs = !last || *last != facts;
  if (last && differs) ++workload_revision_;
  evidence_.process_facts = std::make_shared<const ProcessFacts>(std::move(facts));
  if (std::exchange(evidence_.failure, std::nullopt) || differs) NoteFactsChanged();
  // Only its processes tell its age, which bounds its part of a parent's periods.
  UpdateByLoad();
}

void WatchedContainer::UpdatePinning() {
  std::map<int, int> pinned;
  for (const DetectedRuntime& detected : evidence_.process_facts->detected_runtimes) {
    const int pid = detected.process.pid;
    const Limits* limits = evidence_.LimitsOf(pid);
    if (limits == nullptr || !detected.affinity_cpus || *detected.affinity_cpus >= limits->cpuset_cpus) continue;
    // A mask that was read before the cpuset grew would pass for pinning.
    const bool may_be_stale = limits_changed_since_request_ && !evidence_.pinned_cpus.contains(pid);
    if (!may_be_stale) pinned[pid] = *detected.affinity_cpus;
  }
  Set(evidence_.pinned_cpus, std::move(pinned));
}

// One for each runtime of the last process read that is still in the container.
std::vector<RunningRuntime> WatchedContainer::RunningRuntimes(absl::Time now) const {
  std::vector<RunningRuntime> runtimes;
  for (const DetectedRuntime& detected : evidence_.process_facts->detected_runtimes) {
    const int pid = detected.process.pid;
    const Limits* limits = evidence_.LimitsOf(pid);
    if (limits == nullptr) continue;
    RunningRuntime& found = runtimes.emplace_back(
        RunningRuntime{detected.runtime.name, detected.process, std::nullopt, *limits, evidence_.PinnedCpusOf(pid)});
    if (!node_.booted) continue;
    const auto at = [&](int64_t microseconds) {
      return std::min(*node_.booted + absl::Microseconds(microseconds), now);
    };
    found.start = {AtTicks(*node_.booted, detected.process.start_ticks), at(detected.start.after)};
    if (detected.start.by) found.start->by = at(*detected.start.by);
  }
  return runtimes;
}

// Brings the history up to date with the facts of its processes. Returns Effects::startup_progressed.
bool WatchedContainer::TrackStarts(absl::Time now) {
  if (!evidence_.process_facts || evidence_.read_as(ProcessFacts::Kind::kGone)) return false;
  const ProcessFacts& process_facts = *evidence_.process_facts;
  const bool was_running = tracker_.running();
  if (process_facts.kind == ProcessFacts::Kind::kStarting) {
    tracker_.NoteOnlyLaunchers(requested_at_);
    if (!was_running && !was_seen_starting()) started_at_ = now;
    return true;
  }

  UpdatePinning();
  const std::vector<RunningRuntime> runtimes = RunningRuntimes(now);
  const bool complete = !process_facts.maps_denied && process_facts.problems.empty() &&
                        runtimes.size() == process_facts.detected_runtimes.size();
  if (tracker_.NoteRunning(now, runtimes, complete)) NoteHistoryChanged();
  UpdateRecentLimits(now);
  if (counted_ != facts_revision_) UpdateCounts(now);
  if (was_running) return false;
  const bool just_started =
      node_.booted && now - AtTicks(*node_.booted, process_facts.first_start_ticks) < absl::Seconds(10);
  if (just_started || was_seen_starting()) started_at_ = now;
  return true;
}

void WatchedContainer::UpdateCounts(absl::Time now) {
  catching_up_ = false;
  for (const RuntimeFacts& runtime : RuntimesOf(evidence_, node_)) {
    const DetectedRuntime& detected = runtime.detected;
    const RuntimeStart* start = FindStart(tracker_.starts(), detected.runtime.name, detected.process);
    const RuntimeReport report = EvaluateRuntime(runtime, start, {});
    catching_up_ = catching_up_ || report.origin == Origin::kCatchingUp;
    const bool choosing = start != nullptr && IsStillChoosing(now, runtime, *start);
    if (tracker_.NoteCount(detected.runtime.name, detected.process, report.cpus(), !choosing)) NoteHistoryChanged();
  }
}

// A problem is counted when it appears, not at every rescan while it lasts.
void WatchedContainer::CountProblems(absl::Time now) {
  std::vector<Problem> problems = ProblemsOf(evidence_, node_);
  const auto is_new = [&](const Problem& problem) { return !absl::c_linear_search(counted_problems_, problem); };
  const auto may_be_its_end = [&](const Problem& problem) { return problem.reason == "io" && is_new(problem); };
  if (!node_.booted || absl::c_none_of(problems, may_be_its_end)) {
    missing_since_.reset();
  } else {
    missing_since_ = missing_since_.value_or(now);
    if (now - *missing_since_ < kEndingTime) std::erase_if(problems, may_be_its_end);
  }
  for (const Problem& problem : problems) {
    if (is_new(problem)) ++node_.read_errors[problem.reason];
  }
  counted_problems_ = std::move(problems);
}

void WatchedContainer::SetIdentity(Identity identity, bool named) {
  Set(evidence_.identity, std::move(identity));
  Set(evidence_.named, named);
}

void WatchedContainer::SetManifest(Manifest manifest) {
  if (manifest == evidence_.manifest()) return;
  ChangeKeepingFinalFacts([&] { Set(evidence_.from_api, std::make_shared<const Manifest>(std::move(manifest))); });
}

void WatchedContainer::Merge(const History& other) {
  if (tracker_.Merge(other.Shifted(-node_.clock_step))) NoteHistoryChanged();
}

ContainerFacts WatchedContainer::Facts() const {
  ContainerFacts facts;
  facts.identity = evidence_.identity;
  facts.state = StateOf(evidence_, node_);
  facts.cgroup_path = ReportedPath();
  facts.platform = PlatformOf(evidence_);
  facts.starter = evidence_.starter;
  if (evidence_.cgroup.pod) facts.qos = evidence_.cgroup.pod->qos;
  facts.limits = evidence_.cgroup.limits;
  facts.can_have_quota = evidence_.cgroup.can_have_quota;
  facts.pod_share = evidence_.cgroup.pod_share;
  const bool was_read = facts.state == State::kOk || facts.state == State::kDenied;
  if (was_read) facts.runtimes = RuntimesOf(evidence_, node_);
  if (was_read && evidence_.process_facts && evidence_.has_processes()) {
    facts.pools = evidence_.process_facts->pools;
    facts.malloc_arenas = evidence_.process_facts->malloc_arenas;
    facts.threads = evidence_.process_facts->threads;
    if (facts.limits) facts.spins = evidence_.spins;
  }
  facts.node_cores = node_.cores;
  facts.throttled = evidence_.throttled;
  facts.constraint = evidence_.constraint;
  facts.burst_us = evidence_.cgroup.burst_us;
  facts.manifest = evidence_.manifest();
  // While only the container runtime is there, the limits are not yet the spec's.
  if (!tracker_.running() && !evidence_.failure) facts.manifest.older_than_limits = true;
  facts.history = WallClockHistory();
  facts.problems = ProblemsOf(evidence_, node_);
  return facts;
}

const std::shared_ptr<const ContainerReport>& WatchedContainer::UpdateReport() {
  if (std::exchange(reported_, facts_revision_) == facts_revision_) return report_;
  auto report = std::make_shared<ContainerReport>(Diagnose(Facts()));
  // No series shows the timeline, and a full one is larger than all the rest.
  report->timeline = std::vector<Moment>();
  for (RuntimeReport& runtime : report->runtimes) runtime.timeline_cpus = std::vector<std::optional<int>>();
  report_ = std::move(report);
  return report_;
}

}  // namespace cpulens
