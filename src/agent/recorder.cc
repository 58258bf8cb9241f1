#include "agent/recorder.h"

#include <algorithm>

namespace cpulens {
namespace {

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
    : history_(std::move(restored)), steadiness_(now, from_birth), running_(!history_.timeline.empty()) {
  // The wall clock can have been set back while no agent ran.
  for (Moment& moment : history_.timeline) moment.time = std::min(moment.time, now);
  for (RuntimeStart& start : history_.starts) {
    start.time = std::min(start.time, now);
    trails_[KeyOf(start)] = {now, {.by = now}};
  }
}

void Recorder::Trim() {
  auto& timeline = history_.timeline;
  if (timeline.size() <= kMaxMoments) return;
  const auto excess = static_cast<std::ptrdiff_t>(timeline.size() - kMaxMoments);
  timeline.erase(timeline.begin() + 1, timeline.begin() + 1 + excess);
  history_.moments_dropped += excess;
}

bool Recorder::NoteReading(Steadiness::Reading reading, const std::optional<Limits>& limits, bool seen_live) {
  auto& timeline = history_.timeline;
  const bool is_new = limits && (timeline.empty() || timeline.back().limits != limits);
  reading.changed = is_new && !timeline.empty();
  reading.activity.watched = reading.activity.watched && limits;
  if (is_new) {
    timeline.push_back({reading.time, *limits, seen_live});
    Trim();
  }
  return JudgeAwaited(steadiness_.Note(reading)) || is_new;
}

void Recorder::NoteOnlyLaunchers(absl::Time asked) {
  if (asked > steadiness_.since()) steadiness_.NoteOnlyLaunchers();
}

bool Recorder::JudgeAwaited(bool steady) {
  bool changed = false;
  for (RuntimeStart& start : history_.starts) {
    Trail& trail = trails_[KeyOf(start)];
    if (!trail.awaited || (steady && !steadiness_.Outlasts(trail.bounds))) continue;
    trail.awaited = false;
    start.observed = steady;
    start.doubted = !steady && steadiness_.CastsDoubtOn(trail.bounds);
    changed = true;
  }
  return changed;
}

std::optional<absl::Time> Recorder::AwaitsStartSince() const {
  std::optional<absl::Time> since;
  for (const auto& [key, trail] : trails_) {
    if (trail.awaited) since = std::max(since.value_or(trail.found), trail.found);
  }
  return since;
}

bool Recorder::LacksOnlyAReading() const {
  return std::any_of(trails_.begin(), trails_.end(),
                     [](const auto& entry) { return entry.second.awaited && entry.second.bounds.by; });
}

RuntimeStart Recorder::Begin(absl::Time now, const Arrival& arrival) {
  RuntimeStart start{.runtime = arrival.runtime,
                     .process = arrival.process,
                     .time = now,
                     .limits = arrival.limits,
                     .pinned_cpus = arrival.pinned_cpus};
  Trail& trail = trails_[KeyOf(start)] = {now};
  if (!arrival.start) return start;
  trail.bounds = *arrival.start;
  trail.awaited = steadiness_.Precedes(trail.bounds);
  start.time = std::min(std::max(trail.bounds.forked, trail.bounds.after), now);
  start.doubted = steadiness_.CastsDoubtOn(trail.bounds);
  return start;
}

bool Recorder::Follow(absl::Time now, const Arrival& arrival, RuntimeStart& start) {
  if (!arrival.start) return false;
  Trail& trail = trails_[KeyOf(start)];
  // It has exec'ed its own binary; or it has told when it began, and that was after the last change.
  const bool counted_again = trail.bounds.by && arrival.start->after >= *trail.bounds.by;
  const bool dated_later = !start.observed && !trail.awaited && arrival.start->after > trail.bounds.after &&
                           steadiness_.Precedes(*arrival.start);
  if (counted_again || dated_later) {
    start = Begin(now, arrival);
    return true;
  }
  if (!trail.bounds.by) trail.bounds.by = arrival.start->by;
  return ForgetPassingMask(now, arrival, start);
}

bool Recorder::NoteRunning(absl::Time now, const std::vector<Arrival>& arrivals, bool complete) {
  bool changed = !std::exchange(running_, true);
  if (auto& timeline = history_.timeline; changed && !timeline.empty()) {
    // What came before can have been provisional.
    timeline.erase(timeline.begin(), timeline.end() - 1);
    history_.moments_dropped = 0;
  }
  for (const Arrival& arrival : arrivals) {
    if (RuntimeStart* known = history_.FindStart(arrival.runtime, arrival.process)) {
      changed = Follow(now, arrival, *known) || changed;
      continue;
    }
    // A pid runs one program at a time.
    std::erase_if(history_.starts, [&](const RuntimeStart& start) {
      return KeyOf(start) == TrailKey(arrival.runtime, arrival.process.pid);
    });
    history_.starts.push_back(Begin(now, arrival));
    changed = true;
  }
  if (!complete && history_.starts.size() <= 2 * kMaxRuntimes) return changed;
  const size_t ended = std::erase_if(history_.starts, [&](const RuntimeStart& start) {
    const bool gone = std::none_of(arrivals.begin(), arrivals.end(), [&](const Arrival& arrival) {
      return arrival.runtime == start.runtime && arrival.process == start.process;
    });
    if (gone) trails_.erase(KeyOf(start));
    return gone;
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
    // Theirs can be of a program that has since exec'ed its own binary.
    if (ours->observed || !theirs.observed || trails_[KeyOf(*ours)].awaited) continue;
    ours->time = theirs.time;
    ours->observed = true;
    ours->doubted = false;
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
