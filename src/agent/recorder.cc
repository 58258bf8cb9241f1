#include "agent/recorder.h"

#include <algorithm>

namespace cpulens {
namespace {

// The kernel rounds a process's start time down to 10 ms, and a runtime takes a moment to read its cgroup.
constexpr absl::Duration kStartSlack = absl::Milliseconds(15);

// A probe that answers later than this after a change may have found a program that was exec'ed after it.
constexpr absl::Duration kPromptProbe = absl::Milliseconds(20);

// By the runtime's own word, or else by its process's. `asked` stands in where neither is known.
absl::Time EarliestStart(const Arrival& arrival, absl::Time asked) {
  return arrival.began.value_or(arrival.forked.value_or(asked));
}

// The timeline is of the container's main cgroup, and says nothing of one below it.
bool InCgroupOf(const Moment& moment, const Arrival& arrival) {
  return arrival.limits.own_levels == moment.limits.own_levels;
}

// While they start, some runtimes pin themselves to each CPU in turn to learn the topology.
bool ForgetPassingMask(absl::Time now, const Arrival& arrival, RuntimeStart& start) {
  constexpr absl::Duration kSettling = absl::Seconds(3);
  const bool wider = start.pinned_cpus && (!arrival.pinned_cpus || arrival.pinned_cpus > start.pinned_cpus);
  if (!wider || now - start.time > kSettling || arrival.limits.cpuset != start.limits.cpuset) return false;
  start.pinned_cpus = arrival.pinned_cpus;
  start.last_cpus.reset();
  return true;
}

}  // namespace

Recorder::Recorder(absl::Time now, bool from_birth, History restored)
    : history_(std::move(restored)),
      watching_since_(now),
      from_birth_(from_birth),
      running_(!history_.timeline.empty()) {}

void Recorder::Trim() {
  auto& timeline = history_.timeline;
  if (timeline.size() <= kMostMoments) return;
  const auto excess = static_cast<std::ptrdiff_t>(timeline.size() - kMostMoments);
  timeline.erase(timeline.begin() + 1, timeline.begin() + 1 + excess);
  history_.moments_dropped += excess;
}

bool Recorder::NoteLimits(absl::Time now, const Limits& limits, bool seen_live) {
  auto& timeline = history_.timeline;
  if (!timeline.empty() && timeline.back().limits == limits) return false;
  timeline.push_back({timeline.empty() ? now : std::max(now, timeline.back().time), limits, seen_live});
  Trim();
  return true;
}

void Recorder::NoteNotRunning(absl::Time now) {
  if (!running_) from_birth_ = true;
  last_look_ = now;
}

void Recorder::NoteGap(absl::Time now) {
  watching_since_ = now;
  from_birth_ = false;
  last_look_.reset();
}

const Moment* Recorder::MomentAt(absl::Time time) const {
  const auto& timeline = history_.timeline;
  const auto found =
      std::find_if(timeline.rbegin(), timeline.rend(), [&](const Moment& moment) { return moment.time <= time; });
  return found == timeline.rend() ? nullptr : &*found;
}

// Whether the agent was watching this container when the runtime started.
bool Recorder::SawItStart(const Arrival& arrival, const Discovery& discovery) const {
  const absl::Duration allowed_lag = from_birth_ ? kLongestLag : absl::ZeroDuration();
  const bool older_than_watch = EarliestStart(arrival, discovery.asked) < watching_since_ - allowed_lag;
  if (!discovery.look_before) return from_birth_ && !older_than_watch;
  // It was not there at the last look. A process that is older than the watch must then have exec'ed since, unless
  // the runtime itself says that it is older.
  const bool says_it_is_older = arrival.began && older_than_watch;
  return !says_it_is_older;
}

// A time at which the limits were those that the runtime read. REQUIRES: SawItStart.
absl::Time Recorder::EstimateStart(const Arrival& arrival, const Discovery& discovery) const {
  // The container runtime writes the final limits and then execs, so its process is older than the program.
  const bool execed_by_launcher = discovery.first_sight && !arrival.began;
  if (execed_by_launcher) return discovery.asked;
  // Later on, every change brings a probe at once, so a runtime that the probe finds began before that change, and
  // after the look before it.
  const absl::Time earliest =
      std::max(discovery.look_before.value_or(watching_since_), EarliestStart(arrival, discovery.asked) + kStartSlack);
  const absl::Time latest = arrival.began ? std::max(discovery.asked, arrival.seen) : discovery.asked;
  return std::min(earliest, latest);
}

// Whether a change that is on record after `at_start` may really have come before the runtime read its limits.
bool Recorder::ChangesLeaveDoubt(const Moment& at_start, const Arrival& arrival, const Discovery& discovery) const {
  const bool untimed_exec = !arrival.began && discovery.look_before > EarliestStart(arrival, discovery.asked);
  const bool in_sub_cgroup = !InCgroupOf(at_start, arrival);
  const auto& timeline = history_.timeline;
  return std::any_of(&at_start + 1, timeline.data() + timeline.size(), [&](const Moment& change) {
    const bool untimed_change = !change.seen_live;
    const bool probed_late = arrival.seen - change.time > kPromptProbe;
    return untimed_change || in_sub_cgroup || (untimed_exec && probed_late);
  });
}

RuntimeStart Recorder::Begin(const Arrival& arrival, const Discovery& discovery) const {
  RuntimeStart start{.runtime = arrival.runtime,
                     .process = arrival.process,
                     .limits = arrival.limits,
                     .pinned_cpus = arrival.pinned_cpus};
  if (!SawItStart(arrival, discovery)) {
    start.time = std::min(EarliestStart(arrival, discovery.asked), discovery.asked);
    return start;
  }

  start.time = EstimateStart(arrival, discovery);
  const auto& timeline = history_.timeline;
  const Moment* at_start = MomentAt(start.time);
  const bool before_first_reading = at_start == nullptr && discovery.first_sight && !timeline.empty();
  if (before_first_reading) at_start = &timeline.front();
  if (at_start == nullptr || ChangesLeaveDoubt(*at_start, arrival, discovery)) return start;

  start.observed = true;
  const bool changed_since = at_start != &timeline.back();
  if (changed_since) start.limits = at_start->limits;
  return start;
}

bool Recorder::Revise(absl::Time now, const Arrival& arrival, RuntimeStart& start) {
  const auto undated = arrival.began ? undated_.extract(arrival.process.pid) : decltype(undated_)::node_type();
  if (!undated) return ForgetPassingMask(now, arrival, start);
  RuntimeStart dated = Begin(arrival, undated.mapped());
  if (!dated.observed) return false;
  if (dated.limits == start.limits) {
    dated.changes = start.changes;
    dated.last_cpus = start.last_cpus;
  }
  start = std::move(dated);
  return true;
}

bool Recorder::NoteRunning(absl::Time asked, const std::vector<Arrival>& arrivals, bool complete) {
  const bool first_sight = !std::exchange(running_, true);
  bool changed = first_sight;
  absl::Time running_since = asked;
  for (const Arrival& arrival : arrivals) {
    if (RuntimeStart* known = history_.FindStart(arrival.runtime, arrival.process)) {
      changed = Revise(asked, arrival, *known) || changed;
      continue;
    }
    const Discovery discovery{asked, last_look_, first_sight};
    const RuntimeStart& start = history_.starts.emplace_back(Begin(arrival, discovery));
    if (arrival.will_date_itself && !arrival.began) undated_[arrival.process.pid] = discovery;
    if (start.observed) running_since = std::min(running_since, start.time);
    changed = true;
  }
  if (const Moment* first = first_sight ? MomentAt(running_since) : nullptr) {
    // What came before was provisional.
    history_.timeline.erase(history_.timeline.begin(), history_.timeline.begin() + (first - history_.timeline.data()));
    history_.moments_dropped = 0;
  }
  if (!complete && history_.starts.size() <= 2 * kMostRuntimes) return changed;
  last_look_ = asked;
  const size_t ended = std::erase_if(history_.starts, [&](const RuntimeStart& start) {
    return std::none_of(arrivals.begin(), arrivals.end(), [&](const Arrival& arrival) {
      return arrival.runtime == start.runtime && arrival.process == start.process;
    });
  });
  std::erase_if(undated_, [&](const auto& entry) {
    return std::none_of(arrivals.begin(), arrivals.end(),
                        [&](const Arrival& arrival) { return arrival.process.pid == entry.first; });
  });
  return changed || ended > 0;
}

bool Recorder::NoteCount(const std::string& runtime, const ProcessId& process, std::optional<int> cpus,
                         bool is_change) {
  RuntimeStart* start = history_.FindStart(runtime, process);
  if (start == nullptr || !cpus || start->last_cpus == cpus) return false;
  if (start->last_cpus && is_change) ++start->changes;
  start->last_cpus = cpus;
  return true;
}

std::vector<Limits> Recorder::LimitsSince(absl::Time time) const {
  std::vector<Limits> limits;
  const auto& timeline = history_.timeline;
  for (size_t i = timeline.size(); i > 1 && timeline[i - 1].time >= time; --i) limits.push_back(timeline[i - 2].limits);
  return limits;
}

absl::Time Recorder::QuotaSince() const {
  const auto& timeline = history_.timeline;
  // The kubelet moves cpusets by itself; the spec has no part in that.
  const auto differs = [&](const Moment& moment) {
    return moment.limits.ContainerQuota() != timeline.back().limits.ContainerQuota();
  };
  const auto since = std::find_if(timeline.rbegin(), timeline.rend(), differs).base();
  return since == timeline.end() ? absl::InfiniteFuture() : since->time;
}

bool Recorder::Merge(const History& other) {
  const History before = history_;
  for (const RuntimeStart& theirs : other.starts) {
    RuntimeStart* ours = history_.FindStart(theirs.runtime, theirs.process);
    if (ours == nullptr) continue;
    ours->changes = std::max(ours->changes, theirs.changes);
    if (ours->observed || !theirs.observed) continue;
    ours->time = theirs.time;
    ours->observed = true;
    ours->limits = theirs.limits;
    ours->pinned_cpus = theirs.pinned_cpus;
  }
  auto& timeline = history_.timeline;
  if (running_ && !timeline.empty()) {
    const auto later = std::find_if(other.timeline.begin(), other.timeline.end(),
                                    [&](const Moment& moment) { return moment.time >= timeline.front().time; });
    if (later != other.timeline.begin() && std::prev(later)->limits == timeline.front().limits)
      timeline.erase(timeline.begin());
    timeline.insert(timeline.begin(), other.timeline.begin(), later);
    Trim();
  }
  return history_ != before;
}

}  // namespace cpulens
