#include "agent/tracked.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <bit>

#include "agent/state_format.h"
#include "diagnosis/diagnose.h"
#include "host/allocator.h"
#include "runtimes/kinds.h"

namespace cpulens {
namespace {

constexpr absl::Duration kYouth = absl::Minutes(2);
constexpr absl::Duration kFirstPenalty = absl::Seconds(15);
constexpr absl::Duration kLongestPenalty = absl::Minutes(10);
constexpr int kSlowProbeMs = 50;
constexpr int kRestPerWork = 50;  // A container whose probes stay slow gets 2% of the reader.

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

}  // namespace

Tracked::Tracked(uint64_t key, absl::Time now, bool from_birth, History restored, NodeContext& node)
    : key_(key),
      node_(node),
      recorder_(now, from_birth, std::move(restored)),
      young_since_(from_birth ? now : absl::InfinitePast()) {}

void Tracked::Invalidate() {
  report_.reset();
  news_ = unsettled_ = true;
}

void Tracked::HistoryChanged(bool changed) {
  if (!changed) return;
  Invalidate();
  stored_.clear();
}

void Tracked::Update(absl::Time now, ContainerCgroup cgroup, bool seen_live) {
  if (CountProcesses(cgroup.groups) > kMostProcesses) {
    AddProblem(cgroup.problems, {"too_many", absl::StrCat("only ", kMostProcesses, " of its processes are examined")});
  }
  const bool moved = cgroup.limits != cgroup_.limits || !SameLimits(cgroup.groups, cgroup_.groups);
  const bool differs =
      moved || cgroup.problems != cgroup_.problems || cgroup.hidden_processes != cgroup_.hidden_processes;
  OverwriteInPlace(cgroup_, cgroup);
  // Events carry no time, but a look that is overdue shows that they have waited.
  if (moved && now - next_look_ > kLongestLag) {
    recorder_.NoteGap(now);
    seen_live = false;
  }
  if (cgroup_.limits) HistoryChanged(recorder_.NoteLimits(now, *cgroup_.limits, seen_live));
  wanted_ = !cgroup_.groups.empty() && !node_.pids_hidden;
  if (hidden()) {
    HistoryChanged(recorder_.NoteRunning(now, {}, false));
  } else if (cgroup_.groups.empty()) {
    recorder_.NoteNotRunning(now);
  }
  if (differs || unsettled_) {
    moved_in_flight_ = moved_in_flight_ || (moved && in_flight_);
    Invalidate();
    Recount();
    CountProblems();
    unsettled_ = false;
  }
  Schedule(now);
}

void Tracked::Schedule(absl::Time now) {
  const absl::Duration age = now - young_since_;
  next_look_ = absl::InfiniteFuture();
  if (age > kYouth) return;
  // The link that would show it to be a workload comes within moments.
  if (is_pause() && age > absl::Seconds(1)) return;
  absl::Duration wait = std::max(age / 4, absl::Milliseconds(20));
  if (!recorder_.running()) wait = std::min(wait, has_processes() ? absl::Milliseconds(100) : absl::Seconds(1));
  if (!probe_ || probe_->sightings.empty()) wait = std::min(wait, absl::Seconds(2));
  // On a common grid, the looks at many young containers share their wake-ups.
  const auto grid = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(absl::ToInt64Milliseconds(wait))));
  next_look_ = absl::FromUnixMillis(absl::ToUnixMillis(now + wait) / grid * grid);
}

std::optional<ProbeRequest> Tracked::TakeRequest(absl::Time now, bool reader_stuck) {
  if (!wants_probe()) return std::nullopt;
  wanted_ = false;
  // While one reader still hangs, the container that hung it gets no second one.
  if (now < not_before_ || (penalty_ > absl::ZeroDuration() && reader_stuck)) return std::nullopt;
  ProbeRequest request{key_,
                       {},
                       cgroup_.pod && !certain_ && !is_pause() && (!probe_ || probe_->container_name.empty()),
                       probe_ && !failure_};
  size_t room = kMostProcesses;
  for (const ProcessGroup& group : cgroup_.groups) {
    const size_t taken = std::min(room, group.pids.size());
    if (taken > 0)
      request.groups.emplace_back(group.pids.begin(), group.pids.begin() + static_cast<std::ptrdiff_t>(taken));
    room -= taken;
  }
  in_flight_ = true;
  moved_in_flight_ = false;
  asked_ = now;
  return request;
}

void Tracked::Accept(absl::Time now, Readers::Outcome outcome) {
  using Kind = Readers::Outcome::Kind;
  in_flight_ = false;
  const bool slow = outcome.result.took_ms >= kSlowProbeMs;
  if (std::exchange(was_slow_, slow) && slow && !wants_probe() && now - young_since_ > absl::Seconds(10)) {
    not_before_ = now + std::min(kRestPerWork * absl::Milliseconds(outcome.result.took_ms), kLongestPenalty);
  }
  if (outcome.kind == Kind::kProbed) {
    if (outcome.result.probe.container_name.empty() && probe_)
      outcome.result.probe.container_name = probe_->container_name;
    if (failure_ || probe_ != outcome.result.probe) Invalidate();
    probe_ = std::move(outcome.result.probe);
    failure_.reset();
    penalty_ = absl::ZeroDuration();
  } else if (outcome.kind == Kind::kNoReader) {
    failure_ = Problem{"timeout", "no process reader is free: too many have crashed or hang"};
  } else if (outcome.kind != Kind::kUnchanged) {
    failure_ = outcome.kind == Kind::kTimeout
                   ? Problem{"timeout", "a read of its processes or files did not finish in time"}
                   : Problem{"crashed", "the reader ended while it read this container"};
    penalty_ = std::clamp(2 * penalty_, kFirstPenalty, kLongestPenalty);
    not_before_ = now + penalty_;
  }
  if (failure_) {
    Invalidate();
  } else {
    Digest(now);
  }
  if (std::exchange(unsettled_, false)) CountProblems();
}

const Limits* Tracked::LimitsOf(int pid) const {
  for (const ProcessGroup& group : cgroup_.groups) {
    if (cgroup_.limits && std::binary_search(group.pids.begin(), group.pids.end(), pid)) return &group.limits;
  }
  return nullptr;
}

// Brings the history up to date with a probe's answer, which may be the same as the last.
void Tracked::Digest(absl::Time now) {
  if (!probe_ || probe_->kind == Probe::Kind::kGone) return;
  const bool was_running = recorder_.running();
  if (probe_->kind == Probe::Kind::kStarting) {
    recorder_.NoteNotRunning(asked_);
    if (!was_running && young_since_ == absl::InfinitePast()) young_since_ = now;
    return Schedule(now);
  }

  std::vector<Arrival> arrivals;
  std::map<int, int> pinned;
  bool complete = !probe_->maps_denied && probe_->problems.empty();
  for (const Sighting& sighting : probe_->sightings) {
    const int pid = sighting.process.pid;
    const Limits* limits = LimitsOf(pid);
    complete = complete && limits != nullptr;
    if (limits == nullptr) continue;
    Arrival& arrival =
        arrivals.emplace_back(Arrival{sighting.runtime.name, sighting.process, {}, {}, *limits, {}, now});
    arrival.will_date_itself = KindOf(sighting.runtime).processes.date_themselves;
    // A mask that was read before the cpuset grew would look like pinning.
    const bool narrower = sighting.affinity_cpus.value_or(limits->cpuset_cpus) < limits->cpuset_cpus;
    if (narrower && (!moved_in_flight_ || pinned_.contains(pid)))
      arrival.pinned_cpus = pinned[pid] = sighting.affinity_cpus.value_or(1);
    if (!node_.booted) continue;
    arrival.forked = AtTicks(*node_.booted, sighting.process.start_ticks);
    if (sighting.started_unix_ms)
      arrival.began = std::max(absl::FromUnixMillis(*sighting.started_unix_ms), *arrival.forked);
  }
  if (std::exchange(pinned_, pinned) != pinned) Invalidate();
  HistoryChanged(recorder_.NoteRunning(asked_, arrivals, complete));
  if (unsettled_) Recount();
  if (was_running) return;
  const bool just_started = node_.booted && now - AtTicks(*node_.booted, probe_->first_start_ticks) < absl::Seconds(10);
  if (just_started || young_since_ != absl::InfinitePast()) young_since_ = now;
  Schedule(now);
}

std::vector<RuntimeFacts> Tracked::Runtimes() const {
  std::vector<RuntimeFacts> runtimes;
  if (!probe_ || hidden()) return runtimes;
  for (const Sighting& sighting : probe_->sightings) {
    const Limits* limits = LimitsOf(sighting.process.pid);
    if (limits == nullptr) continue;
    const auto pinned = pinned_.find(sighting.process.pid);
    runtimes.push_back(
        {sighting,
         {*limits, sighting.view, node_.gaps, pinned == pinned_.end() ? std::nullopt : std::optional(pinned->second)}});
  }
  return runtimes;
}

void Tracked::Recount() {
  for (const RuntimeFacts& runtime : Runtimes()) {
    const Sighting& sighting = runtime.sighting;
    const RuntimeStart* start = recorder_.history().FindStart(sighting.runtime.name, sighting.process);
    HistoryChanged(
        recorder_.NoteCount(sighting.runtime.name, sighting.process, EvaluateRuntime(runtime, start, {}).cpus()));
  }
}

bool Tracked::hidden() const {
  return (cgroup_.groups.empty() && cgroup_.hidden_processes) ||
         (node_.pids_hidden && cgroup_.counters.usage_seconds > 0);
}

State Tracked::state() const {
  if (!cgroup_.limits) return State::kUnreadable;
  if (cgroup_.name.virtual_machine || is_sandbox() || (in_opaque_pod_ && !has_processes())) return State::kOpaque;
  if (hidden()) return State::kDenied;
  if (failure_) return State::kTimeout;
  // Without the right to trace, hidepid makes a process look gone.
  const bool denied = probe_ && (probe_->maps_denied || probe_->environment_denied ||
                                 (probe_->kind == Probe::Kind::kGone && !node_.may_trace && node_.booted));
  return denied ? State::kDenied : State::kOk;
}

std::vector<Problem> Tracked::Problems() const {
  std::vector<Problem> problems = cgroup_.problems;
  if (hidden()) {
    AddProblem(problems, {"denied", "its processes are outside the agent's pid namespace"});
  } else if (failure_) {
    AddProblem(problems, *failure_);
  } else if (probe_ && has_processes()) {
    if (probe_->maps_denied) AddProblem(problems, {"denied", "its processes may not be read"});
    if (probe_->kind == Probe::Kind::kGone && !probe_->maps_denied)
      AddProblem(problems, {"io", "its processes are not in /proc"});
    for (const Problem& problem : probe_->problems) AddProblem(problems, problem);
  }
  return problems;
}

// A problem is counted when it appears, not at every rescan while it lasts.
void Tracked::CountProblems() {
  std::vector<Problem> problems = Problems();
  for (const Problem& problem : problems) {
    if (std::find(counted_.begin(), counted_.end(), problem) == counted_.end()) ++node_.read_errors[problem.reason];
  }
  counted_ = std::move(problems);
}

bool Tracked::listed() const {
  if (in_opaque_pod_ && certain_) return true;
  if (is_pause()) return false;
  if (hidden() || failure_) {
    // Unseen, a pause container is one without a name, request or limit in a pod that has names.
    const bool bare = cgroup_.limits && cgroup_.limits->share <= 2 && !cgroup_.limits->ContainerQuota();
    return (hidden() || has_processes()) && (certain_ || identity_.pod.empty() || !bare);
  }
  if (!has_processes()) return !cgroup_.limits;
  return probe_ && (certain_ || probe_->kind != Probe::Kind::kStarting);
}

void Tracked::SetIdentity(Identity identity, bool certain) {
  if (identity == identity_ && certain == certain_) return;
  identity_ = std::move(identity);
  certain_ = certain;
  Invalidate();
}

void Tracked::SetManifest(Manifest manifest) {
  if (manifest == manifest_) return;
  manifest_ = std::move(manifest);
  Invalidate();
}

void Tracked::SetInOpaquePod(bool opaque) {
  if (std::exchange(in_opaque_pod_, opaque) != opaque) Invalidate();
}

void Tracked::Merge(const History& other) { HistoryChanged(recorder_.Merge(other)); }

absl::Time Tracked::limits_since() const {
  const auto& timeline = recorder_.history().timeline;
  // The kubelet moves cpusets by itself; the spec has no part in that.
  const auto differs = [&](const Moment& moment) {
    return moment.limits.ContainerQuota() != timeline.back().limits.ContainerQuota();
  };
  const auto since = std::find_if(timeline.rbegin(), timeline.rend(), differs).base();
  return since == timeline.end() ? absl::InfiniteFuture() : since->time;
}

ContainerFacts Tracked::Facts() const {
  ContainerFacts facts;
  facts.identity = identity_;
  facts.state = state();
  facts.cgroup_path = Sanitize(cgroup_.path, 1024);
  if (cgroup_.pod) facts.qos = cgroup_.pod->qos;
  facts.limits = cgroup_.limits;
  facts.pod_share = cgroup_.pod_share;
  if (facts.state == State::kOk || facts.state == State::kDenied) facts.runtimes = Runtimes();
  facts.manifest = manifest_;
  // While only the container runtime is there, the limits are not yet the spec's.
  if (!recorder_.running() && !failure_) facts.manifest.older_than_limits = true;
  facts.history = recorder_.history();
  facts.problems = Problems();
  return facts;
}

const std::shared_ptr<const ContainerReport>& Tracked::Report() {
  if (!report_) report_ = std::make_shared<const ContainerReport>(Diagnose(Facts()));
  return report_;
}

const std::string& Tracked::Stored() {
  if (stored_stale()) stored_ = EncodeStoredContainer(cgroup_.path, cgroup_.inode, recorder_.history());
  return stored_;
}

}  // namespace cpulens
