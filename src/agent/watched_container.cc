#include "agent/watched_container.h"

#include <absl/strings/str_cat.h>

#include <algorithm>

#include "agent/state_format.h"
#include "diagnosis/diagnose.h"
#include "host/allocator.h"
#include "runtimes/kinds.h"

namespace cpulens {
namespace {

constexpr absl::Duration kMaxLag = absl::Milliseconds(500);

// While a container ends, its processes and files go missing one by one.
constexpr absl::Duration kEnding = absl::Seconds(2);

// Many programs set their count a moment after they start. That is their start count, and no change.
constexpr absl::Duration kChoosing = absl::Minutes(1);

bool SameLimits(const std::vector<ProcessGroup>& a, const std::vector<ProcessGroup>& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](const auto& x, const auto& y) { return x.limits == y.limits; });
}

size_t CountProcesses(const std::vector<ProcessGroup>& groups) {
  size_t processes = 0;
  for (const ProcessGroup& group : groups) processes += group.pids.size();
  return processes;
}

absl::Time AtTicks(absl::Time booted, uint64_t ticks) {
  return booted + absl::Seconds(static_cast<double>(ticks) / kTicksPerSecond);
}

std::vector<std::vector<int>> PidsToProbe(const std::vector<ProcessGroup>& groups) {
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
  return runtime.detected.observed.cpus && now - start.time < kChoosing && start.changes == 0 &&
         start.limits == runtime.settings.limits && start.pinned_cpus == runtime.settings.pinned_cpus;
}

}  // namespace

WatchedContainer::WatchedContainer(uint64_t key, absl::Time now, bool from_birth, const History& restored,
                                   const NodeContext& node, ReadErrors& read_errors)
    : key_(key),
      node_(node),
      read_errors_(read_errors),
      recorder_(now, from_birth, restored.Shifted(-node.clock_step)) {
  if (from_birth) looks_.BeginYouth(now);
}

void WatchedContainer::Invalidate() {
  report_.reset();
  news_ = unsettled_ = true;
}

void WatchedContainer::HistoryChanged(bool changed) {
  if (!changed) return;
  Invalidate();
  stored_.clear();
}

void WatchedContainer::Update(absl::Time now, absl::Time heard_until, ContainerCgroup cgroup, bool seen_live) {
  if (CountProcesses(cgroup.groups) > kMaxProcesses) {
    AddProblem(cgroup.problems, {"too_many", absl::StrCat("only ", kMaxProcesses, " of its processes are examined")});
  }
  const ContainerCgroup& before = evidence_.cgroup;
  const bool moved = cgroup.limits != before.limits || !SameLimits(cgroup.groups, before.groups);
  const bool differs =
      moved || cgroup.problems != before.problems || cgroup.hidden_processes != before.hidden_processes;
  OverwriteInPlace(evidence_.cgroup, cgroup);
  probes_.SetWanted(!cgroup.groups.empty() && !node_.pids_hidden);
  if (moved) probes_.NoteLimitsMoved();
  Review(now, heard_until, seen_live, differs);
  PlanNextLook(now);
}

bool WatchedContainer::Confirm(absl::Time now, absl::Time heard_until, const Glimpse& glimpse, bool look) {
  evidence_.cgroup.counters = glimpse.counters;
  evidence_.cgroup.activity = glimpse.activity;
  Review(now, heard_until, false, false);
  const bool process_facts = look || AwaitsNews() || looks_.age(now) < kChoosing ||
                             rota_.IsProbeDue(glimpse.counters.usage_seconds.value_or(0));
  if (!process_facts) return false;
  probes_.SetWanted(!node_.pids_hidden);
  PlanNextLook(now);
  return true;
}

bool WatchedContainer::SleepsThroughLook(absl::Time now, const std::optional<Pulse>& pulse) {
  if (!pulse) return false;
  // A start can be vouched for only if a probe has come since the last write. That is in vain while the next write
  // always comes before the next look, and the looks are too far apart to rule out a resize and back.
  const bool in_vain = rota_.AreWritesGoingOn(pulse->writes_above) && looks_.age(now) > absl::Seconds(4);
  if (rota_.HasWorked(pulse->usage_seconds) || AwaitsNews() || (pulse->written && !in_vain)) return false;
  looks_.Plan(now, evidence_, true, true);
  return true;
}

bool WatchedContainer::AwaitsNews() const {
  return !recorder_.running() || recorder_.AwaitsStartSince() || catching_up_ || missing_since_ || evidence_.failure ||
         !evidence_.process_facts;
}

void WatchedContainer::Review(absl::Time now, absl::Time heard_until, bool seen_live, bool differs) {
  const ContainerCgroup& cgroup = evidence_.cgroup;
  read_at_ = now;
  meter_.NoteOwnCounters();
  // Events carry no time, but a look that is overdue shows that they have waited.
  const bool held_up = now - looks_.next() > kMaxLag;
  const Steadiness::Reading reading{now, heard_until, cgroup.activity, false, !evidence_.has_processes()};
  HistoryChanged(recorder_.NoteReading(reading, cgroup.limits, seen_live && !held_up));
  if (IsHidden(evidence_, node_)) HistoryChanged(recorder_.NoteRunning(now, {}, false));
  if (NoteRecentLimits(now) || differs || unsettled_) {
    Invalidate();
    Recount(now);
    CountProblems(now);
    unsettled_ = false;
  } else if (missing_since_) {
    CountProblems(now);
  }
}

void WatchedContainer::PlanNextLook(absl::Time now) {
  looks_.Plan(now, evidence_, recorder_.running());
  if (catching_up_) looks_.Await(now, recorder_.history().timeline.back().time, absl::Milliseconds(250));
  AwaitWhatIsDue(now);
}

void WatchedContainer::AwaitWhatIsDue(absl::Time now) {
  if (const auto since = recorder_.AwaitsStartSince()) looks_.Await(now, *since, absl::Milliseconds(5));
  if (missing_since_) looks_.Await(now, *missing_since_, kEnding / 2);
}

// Says whether they have changed. They matter only where a count is observed.
bool WatchedContainer::NoteRecentLimits(absl::Time now) {
  constexpr absl::Duration kFollowing = absl::Seconds(90);  // An idle Go program looks at its limits once a minute.
  const auto& process_facts = evidence_.process_facts;
  const bool observed =
      process_facts && std::any_of(process_facts->detected_runtimes.begin(), process_facts->detected_runtimes.end(),
                                   [](const DetectedRuntime& detected) { return detected.observed.cpus; });
  auto recent = observed ? recorder_.LimitsSince(now - kFollowing) : std::vector<Limits>();
  if (recent == evidence_.recent_limits) return false;
  evidence_.recent_limits = std::move(recent);
  return true;
}

void WatchedContainer::NoteLoad(LoadSample reading) {
  const bool age_known = looks_.was_seen_young();
  meter_.Note(std::move(reading),
              age_known ? std::optional(absl::ToDoubleSeconds(looks_.age(read_at_))) : std::nullopt);
}

void WatchedContainer::SampleLoad(const std::vector<LoadSample>& earlier, std::optional<double> pressure_seconds) {
  meter_.Restore(earlier);
  meter_.Sample(pressure_seconds);
  sampled_at_ = read_at_;
  UpdateThrottled();
}

// Says whether that has changed.
bool WatchedContainer::UpdateThrottled() {
  const bool throttled = CurrentLoad().value_or(Load()).throttled();
  if (std::exchange(evidence_.throttled, throttled) == throttled) return false;
  rota_.NoteNews();
  Invalidate();
  return true;
}

std::optional<double> WatchedContainer::AgeAt(absl::Time time) const {
  const std::optional<double> uptime = node_.booted ? absl::ToDoubleSeconds(time - *node_.booted) : node_.uptime;
  const uint64_t started = evidence_.process_facts ? evidence_.process_facts->first_start_ticks : 0;
  // A plain cgroup, and so its counters, can be far older than the processes in it.
  if (!uptime || started == 0 || cgroup().name.platform.kind == Platform::Kind::kCgroup) return std::nullopt;
  return *uptime - static_cast<double>(started) / kTicksPerSecond;
}

std::optional<Load> WatchedContainer::CurrentLoad() const {
  if (meter_.samples().empty()) return std::nullopt;
  return MeasureLoad(meter_.samples(), AgeAt(sampled_at_));
}

std::optional<Load> WatchedContainer::LoadSoFar() const {
  if (!meter_.samples().empty() || !cgroup().limits) return CurrentLoad();
  LoadSample sample{.usage_seconds = cgroup().counters.usage_seconds};
  sample.AddLevel(0, counters(), std::nullopt);
  return MeasureLoad({sample}, AgeAt(read_at_));
}

std::optional<ReadRequest> WatchedContainer::TakeRequest(absl::Time now, bool reader_stuck) {
  if (!probes_.Launch(now, reader_stuck)) return std::nullopt;
  const bool afresh = rota_.afresh();
  rota_.NoteProbe();
  const auto& process_facts = evidence_.process_facts;
  const bool has_provenance = process_facts && process_facts->provenance && !afresh;
  const bool has_name = evidence_.named || (process_facts && !process_facts->container_name.empty());
  return ReadRequest{.key = key_,
                     .groups = PidsToProbe(cgroup().groups),
                     .wants_name = cgroup().pod && !has_name && !evidence_.is_pause(),
                     .has_result = process_facts && !evidence_.failure,
                     .throttled = evidence_.throttled,
                     .afresh = afresh,
                     .provenance_of = evidence_.is_outside_pods() && !has_provenance ? cgroup().name.id : "",
                     .known = process_facts};
}

void WatchedContainer::Accept(absl::Time now, Readers::Outcome outcome) {
  using Kind = Readers::Outcome::Kind;
  probes_.Land(now, absl::Milliseconds(outcome.result.took_ms), looks_.age(now));
  if (outcome.kind == Kind::kAnswered) {
    ProcessFacts& fresh = outcome.result.process_facts;
    if (fresh.container_name.empty() && evidence_.process_facts)
      fresh.container_name = evidence_.process_facts->container_name;
    if (!fresh.provenance && evidence_.process_facts) fresh.provenance = evidence_.process_facts->provenance;
    if (evidence_.process_facts && *evidence_.process_facts != fresh) rota_.NoteNews();
    if (evidence_.failure || !evidence_.process_facts || *evidence_.process_facts != fresh) Invalidate();
    evidence_.process_facts = std::make_shared<const ProcessFacts>(std::move(fresh));
    evidence_.failure.reset();
    probes_.Forgive();
    // Only a probe tells its age, which bounds its part of a parent's periods.
    if (UpdateThrottled() && evidence_.throttled) probes_.SetWanted(!cgroup().groups.empty());
  } else if (outcome.kind == Kind::kNoReader) {
    evidence_.failure = Problem{"timeout", "no process reader is free: too many have crashed or hang"};
  } else if (outcome.kind != Kind::kUnchanged) {
    evidence_.failure = outcome.kind == Kind::kTimeout
                            ? Problem{"timeout", "a read of its processes or files did not finish in time"}
                            : Problem{"crashed", "the reader ended while it read this container"};
    probes_.Penalise(now);
  }
  if (evidence_.failure) {
    Invalidate();
  } else {
    Digest(now);
  }
  if (std::exchange(unsettled_, false)) CountProblems(now);
  AwaitWhatIsDue(now);
}

void WatchedContainer::UpdatePinning() {
  std::map<int, int> pinned;
  for (const DetectedRuntime& detected : evidence_.process_facts->detected_runtimes) {
    const int pid = detected.process.pid;
    const Limits* limits = evidence_.LimitsOf(pid);
    if (limits == nullptr || !detected.affinity_cpus || *detected.affinity_cpus >= limits->cpuset_cpus) continue;
    // A mask that was read before the cpuset grew would look like pinning.
    const bool may_be_stale = probes_.limits_moved() && !evidence_.pinned_cpus.contains(pid);
    if (!may_be_stale) pinned[pid] = *detected.affinity_cpus;
  }
  if (std::exchange(evidence_.pinned_cpus, pinned) != pinned) Invalidate();
}

// One for each runtime of the last probe that is still in the container.
std::vector<Arrival> WatchedContainer::Arrivals(absl::Time now) const {
  std::vector<Arrival> arrivals;
  for (const DetectedRuntime& detected : evidence_.process_facts->detected_runtimes) {
    const int pid = detected.process.pid;
    const Limits* limits = evidence_.LimitsOf(pid);
    if (limits == nullptr) continue;
    Arrival& arrival = arrivals.emplace_back(
        Arrival{detected.runtime.name, detected.process, std::nullopt, *limits, evidence_.PinnedCpusOf(pid)});
    if (!node_.booted) continue;
    const auto at = [&](int64_t microseconds) {
      return std::min(*node_.booted + absl::Microseconds(microseconds), now);
    };
    arrival.start = {AtTicks(*node_.booted, detected.process.start_ticks), at(detected.start.after)};
    if (detected.start.by) arrival.start->by = at(*detected.start.by);
  }
  return arrivals;
}

// Brings the history up to date with a probe's answer, which may be the same as the last.
void WatchedContainer::Digest(absl::Time now) {
  if (!evidence_.process_facts || evidence_.read_as(ProcessFacts::Kind::kGone)) return;
  const ProcessFacts& process_facts = *evidence_.process_facts;
  const bool was_running = recorder_.running();
  if (process_facts.kind == ProcessFacts::Kind::kStarting) {
    recorder_.NoteOnlyLaunchers(probes_.launched_at());
    if (!was_running && !looks_.was_seen_young()) looks_.BeginYouth(now);
    return PlanNextLook(now);
  }

  UpdatePinning();
  const std::vector<Arrival> arrivals = Arrivals(now);
  const bool complete = !process_facts.maps_denied && process_facts.problems.empty() &&
                        arrivals.size() == process_facts.detected_runtimes.size();
  HistoryChanged(recorder_.NoteRunning(now, arrivals, complete));
  if (NoteRecentLimits(now)) Invalidate();
  if (unsettled_) Recount(now);
  if (was_running) return;
  const bool just_started =
      node_.booted && now - AtTicks(*node_.booted, process_facts.first_start_ticks) < absl::Seconds(10);
  if (just_started || looks_.was_seen_young()) looks_.BeginYouth(now);
  PlanNextLook(now);
}

void WatchedContainer::Recount(absl::Time now) {
  catching_up_ = false;
  for (const RuntimeFacts& runtime : RuntimesOf(evidence_, node_)) {
    const DetectedRuntime& detected = runtime.detected;
    const RuntimeStart* start = recorder_.history().FindStart(detected.runtime.name, detected.process);
    const RuntimeReport report = EvaluateRuntime(runtime, start, {});
    catching_up_ = catching_up_ || report.origin == Origin::kCatchingUp;
    const bool choosing = start != nullptr && IsStillChoosing(now, runtime, *start);
    HistoryChanged(recorder_.NoteCount(detected.runtime.name, detected.process, report.cpus(), !choosing));
  }
}

// A problem is counted when it appears, not at every rescan while it lasts.
void WatchedContainer::CountProblems(absl::Time now) {
  std::vector<Problem> problems = ProblemsOf(evidence_, node_);
  const auto is_new = [&](const Problem& problem) {
    return std::find(counted_.begin(), counted_.end(), problem) == counted_.end();
  };
  const auto may_be_its_end = [&](const Problem& problem) { return problem.reason == "io" && is_new(problem); };
  if (!node_.booted || std::none_of(problems.begin(), problems.end(), may_be_its_end)) {
    missing_since_.reset();
  } else {
    missing_since_ = missing_since_.value_or(now);
    if (now - *missing_since_ < kEnding) std::erase_if(problems, may_be_its_end);
  }
  for (const Problem& problem : problems) {
    if (is_new(problem)) ++read_errors_[problem.reason];
  }
  counted_ = std::move(problems);
}

void WatchedContainer::SetIdentity(Identity identity, bool named) {
  if (identity == evidence_.identity && named == evidence_.named) return;
  evidence_.identity = std::move(identity);
  evidence_.named = named;
  Invalidate();
}

void WatchedContainer::SetManifest(Manifest manifest) {
  if (manifest == evidence_.manifest()) return;
  evidence_.from_api = std::make_shared<const Manifest>(std::move(manifest));
  Invalidate();
}

void WatchedContainer::SetStarter(std::optional<Starter> starter) {
  if (starter == evidence_.starter) return;
  evidence_.starter = std::move(starter);
  Invalidate();
}

void WatchedContainer::SetInOpaquePod(bool opaque) {
  if (std::exchange(evidence_.in_opaque_pod, opaque) != opaque) Invalidate();
}

void WatchedContainer::Merge(const History& other) {
  HistoryChanged(recorder_.Merge(other.Shifted(-node_.clock_step)));
}

ContainerFacts WatchedContainer::Facts() const {
  ContainerFacts facts;
  facts.identity = evidence_.identity;
  facts.state = StateOf(evidence_, node_);
  facts.cgroup_path = evidence_.cgroup.path.empty() ? "/" : Sanitize(evidence_.cgroup.path, 1024);
  facts.platform = PlatformOf(evidence_);
  facts.starter = evidence_.starter;
  if (evidence_.cgroup.pod) facts.qos = evidence_.cgroup.pod->qos;
  facts.limits = evidence_.cgroup.limits;
  facts.can_have_quota = evidence_.cgroup.can_have_quota;
  facts.pod_share = evidence_.cgroup.pod_share;
  if (facts.state == State::kOk || facts.state == State::kDenied) facts.runtimes = RuntimesOf(evidence_, node_);
  facts.node_cores = node_.cores;
  if (evidence_.process_facts && evidence_.has_processes() &&
      (facts.state == State::kOk || facts.state == State::kDenied)) {
    facts.pools = evidence_.process_facts->pools;
  }
  facts.throttled = evidence_.throttled;
  facts.manifest = evidence_.manifest();
  // While only the container runtime is there, the limits are not yet the spec's.
  if (!recorder_.running() && !evidence_.failure) facts.manifest.older_than_limits = true;
  facts.history = recorder_.history().Shifted(node_.clock_step);
  facts.problems = ProblemsOf(evidence_, node_);
  return facts;
}

const std::shared_ptr<const ContainerReport>& WatchedContainer::Report() {
  if (!report_) report_ = std::make_shared<const ContainerReport>(Diagnose(Facts()));
  return report_;
}

const std::string& WatchedContainer::Stored() {
  if (stored_stale())
    stored_ = EncodeStoredContainer(evidence_.cgroup.path, evidence_.cgroup.inode,
                                    recorder_.history().Shifted(node_.clock_step));
  return stored_;
}

}  // namespace cpulens
