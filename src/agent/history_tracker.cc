#include "agent/history_tracker.h"

#include <absl/algorithm/container.h>

#include <algorithm>

namespace cpulens {
namespace {

// While they start, some runtimes pin themselves to each CPU in turn to learn the topology.
bool ForgetTemporaryMask(absl::Time now, const RunningRuntime& found, RuntimeStart& start) {
  constexpr absl::Duration kSettling = absl::Seconds(3);
  const bool wider = start.pinned_cpus && (!found.pinned_cpus || found.pinned_cpus > start.pinned_cpus);
  if (!wider || now - start.time > kSettling || found.limits.cpuset != start.limits.cpuset) return false;
  start.pinned_cpus = found.pinned_cpus;
  start.last_cpus.reset();
  return true;
}

}  // namespace

HistoryTracker::HistoryTracker(absl::Time now, bool seen_created, History restored)
    : starts_(std::move(restored.starts)), stable_(now, seen_created), running_(!restored.timeline.empty()) {
  // The wall clock can have been set back while no agent ran.
  for (Moment& moment : restored.timeline) moment.time = std::min(moment.time, now);
  timeline_ = Timeline(restored.timeline, restored.moments_dropped);
  for (RuntimeStart& start : starts_) {
    start.time = std::min(start.time, now);
    notes_[KeyOf(start)] = {now, {.by = now}};
  }
}

bool HistoryTracker::NoteReading(StableInterval::Reading reading, const std::optional<Limits>& limits, bool seen_live) {
  const bool is_new = limits && (timeline_.empty() || timeline_.last().limits != limits);
  reading.changed = is_new && !timeline_.empty();
  reading.activity.watched = reading.activity.watched && limits;
  if (is_new) timeline_.Add({reading.time, *limits, seen_live});
  return DecidePendingStarts(stable_.Extend(reading)) || is_new;
}

void HistoryTracker::NoteOnlyLaunchers(absl::Time requested) {
  if (requested > stable_.since()) stable_.NoteOnlyLaunchers();
}

bool HistoryTracker::DecidePendingStarts(bool stable) {
  bool changed = false;
  for (RuntimeStart& start : starts_) {
    StartNotes& notes = notes_[KeyOf(start)];
    if (!notes.pending || (stable && !stable_.EndsAfter(notes.bounds))) continue;
    notes.pending = false;
    start.observed = stable;
    start.doubted = !stable && stable_.CastsDoubtOn(notes.bounds);
    changed = true;
  }
  return changed;
}

std::optional<absl::Time> HistoryTracker::StartPendingSince() const {
  std::optional<absl::Time> since;
  for (const auto& [key, notes] : notes_) {
    if (notes.pending) since = std::max(since.value_or(notes.found), notes.found);
  }
  return since;
}

bool HistoryTracker::LacksOnlyAReading() const {
  return absl::c_any_of(notes_, [](const auto& entry) { return entry.second.pending && entry.second.bounds.by; });
}

RuntimeStart HistoryTracker::BeginStart(absl::Time now, const RunningRuntime& found) {
  RuntimeStart start{.runtime = found.runtime,
                     .process = found.process,
                     .time = now,
                     .limits = found.limits,
                     .pinned_cpus = found.pinned_cpus};
  StartNotes& notes = notes_[KeyOf(start)] = {now};
  if (!found.start) return start;
  notes.bounds = *found.start;
  notes.pending = stable_.BeginsBefore(notes.bounds);
  start.time = std::min(std::max(notes.bounds.forked, notes.bounds.after), now);
  start.doubted = stable_.CastsDoubtOn(notes.bounds);
  return start;
}

bool HistoryTracker::UpdateStart(absl::Time now, const RunningRuntime& found, RuntimeStart& start) {
  if (!found.start) return false;
  StartNotes& notes = notes_[KeyOf(start)];
  // It has exec'ed its own binary; or it has told when it began, and that was after the last change.
  const bool counted_again = notes.bounds.by && found.start->after >= *notes.bounds.by;
  const bool dated_later = !start.observed && !notes.pending && found.start->after > notes.bounds.after &&
                           stable_.BeginsBefore(*found.start);
  if (counted_again || dated_later) {
    start = BeginStart(now, found);
    return true;
  }
  if (!notes.bounds.by) notes.bounds.by = found.start->by;
  return ForgetTemporaryMask(now, found, start);
}

bool HistoryTracker::NoteRunning(absl::Time now, const std::vector<RunningRuntime>& runtimes, bool complete) {
  bool changed = !std::exchange(running_, true);
  // What came before can have been provisional.
  if (changed && !timeline_.empty()) timeline_ = Timeline({timeline_.last()});
  for (const RunningRuntime& found : runtimes) {
    if (RuntimeStart* known = FindStart(starts_, found.runtime, found.process)) {
      changed = UpdateStart(now, found, *known) || changed;
      continue;
    }
    // A pid runs one program at a time.
    std::erase_if(
        starts_, [&](const RuntimeStart& start) { return KeyOf(start) == StartKey(found.runtime, found.process.pid); });
    starts_.push_back(BeginStart(now, found));
    changed = true;
  }
  if (!complete && starts_.size() <= 2 * kMaxRuntimes) return changed;
  const size_t ended = std::erase_if(starts_, [&](const RuntimeStart& start) {
    const bool gone = absl::c_none_of(runtimes, [&](const RunningRuntime& found) {
      return found.runtime == start.runtime && found.process == start.process;
    });
    if (gone) notes_.erase(KeyOf(start));
    return gone;
  });
  return changed || ended > 0;
}

bool HistoryTracker::NoteCount(const std::string& runtime, const ProcessId& process, std::optional<int> cpus,
                               bool is_change) {
  RuntimeStart* start = FindStart(starts_, runtime, process);
  if (start == nullptr || !cpus || start->last_cpus == cpus) return false;
  if (start->last_cpus && is_change) ++start->changes;
  start->last_cpus = cpus;
  return true;
}

std::vector<Limits> HistoryTracker::LimitsSince(absl::Time time) const {
  std::vector<Limits> limits;
  if (timeline_.empty() || timeline_.last().time < time) return limits;
  const std::vector<Moment> timeline = timeline_.Moments();
  for (size_t i = timeline.size(); i > 1 && timeline[i - 1].time >= time; --i) {
    if (!absl::c_linear_search(limits, timeline[i - 2].limits)) limits.push_back(timeline[i - 2].limits);
  }
  return limits;
}

bool HistoryTracker::Merge(const History& other) {
  const History before = history();
  for (const RuntimeStart& theirs : other.starts) {
    RuntimeStart* ours = FindStart(starts_, theirs.runtime, theirs.process);
    if (ours == nullptr) continue;
    ours->changes = std::max(ours->changes, theirs.changes);
    // Theirs can be of a program that has since exec'ed its own binary.
    if (ours->observed || !theirs.observed || notes_[KeyOf(*ours)].pending) continue;
    ours->time = theirs.time;
    ours->observed = true;
    ours->doubted = false;
    ours->limits = theirs.limits;
    ours->pinned_cpus = theirs.pinned_cpus;
  }
  std::vector<Moment> timeline = before.timeline;
  if (running_ && !timeline.empty()) {
    const auto later =
        absl::c_find_if(other.timeline, [&](const Moment& moment) { return moment.time >= timeline.front().time; });
    if (later != other.timeline.begin() && std::prev(later)->limits == timeline.front().limits)
      timeline.erase(timeline.begin());
    timeline.insert(timeline.begin(), other.timeline.begin(), later);
    timeline_ = Timeline(timeline, before.moments_dropped);
  }
  return history() != before;
}

}  // namespace cpulens
