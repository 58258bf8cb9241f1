#include "agent/recorder.h"

#include <algorithm>

namespace cpulens {
namespace {

// The kernel rounds a process's start time down to 10 ms, and a runtime takes a moment to read its cgroup.
constexpr absl::Duration kStartSlack = absl::Milliseconds(15);

// A probe that answers later than this after a change may have found a program that was exec'ed after it.
constexpr absl::Duration kPromptProbe = absl::Milliseconds(20);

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

RuntimeStart Recorder::Begin(const Arrival& arrival, const Discovery& discovery) const {
  const auto [asked, look_before, first_sight] = discovery;
  RuntimeStart start{arrival.runtime, arrival.process,     asked, false,
                     arrival.limits,  arrival.pinned_cpus, 0,     std::nullopt};
  const absl::Time born = arrival.began.value_or(arrival.forked.value_or(asked));
  const bool older_than_watch = born < watching_since_ - (from_birth_ ? kLongestLag : absl::ZeroDuration());
  // A process that is older than the watch may still have exec'ed since the last look, unless it says otherwise.
  const bool watched = look_before ? !(arrival.began && older_than_watch) : from_birth_ && !older_than_watch;
  if (!watched) {
    start.time = std::min(born, asked);
    return start;
  }

  // The container runtime writes the final limits and then execs. Later on, every change brings a probe at once, so
  // a runtime that the probe finds began before that change, and after the look before it.
  if (!first_sight || arrival.began) {
    start.time = std::min(std::max(look_before.value_or(watching_since_), born + kStartSlack),
                          arrival.began ? std::max(asked, arrival.seen) : asked);
  }
  const auto& timeline = history_.timeline;
  const Moment* then = MomentAt(start.time);
  if (then == nullptr && first_sight && !timeline.empty()) then = &timeline.front();
  if (then == nullptr) return start;
  const bool in_main_cgroup = arrival.limits.own_levels == then->limits.own_levels;
  const bool undated_exec = !arrival.began && look_before > born;
  const bool doubtful = std::any_of(then + 1, timeline.data() + timeline.size(), [&](const Moment& later) {
    return !later.seen_live || !in_main_cgroup || (undated_exec && arrival.seen - later.time > kPromptProbe);
  });
  if (doubtful) return start;
  start.observed = true;
  if (in_main_cgroup && then != &timeline.back()) start.limits = then->limits;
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

bool Recorder::NoteCount(const std::string& runtime, const ProcessId& process, std::optional<int> cpus) {
  RuntimeStart* start = history_.FindStart(runtime, process);
  if (start == nullptr || !cpus || start->last_cpus == cpus) return false;
  if (start->last_cpus) ++start->changes;
  start->last_cpus = cpus;
  return true;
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
