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
    : history_(std::move(restored)), stable_(now, seen_created), running_(!history_.timeline.empty()) {
  // The wall clock can have been set back while no agent ran.
  for (Moment& moment : history_.timeline) moment.time = std::min(moment.time, now);
  for (RuntimeStart& start : history_.starts) {
    start.time = std::min(start.time, now);
    notes_[KeyOf(start)] = {now, {.by = now}};
  }
}

void HistoryTracker::Trim() {
  auto& timeline = history_.timeline;
  if (timeline.size() <= kMaxMoments) return;
  const auto excess = static_cast<std::ptrdiff_t>(timeline.size() - kMaxMoments);
  timeline.erase(timeline.begin() + 1, timeline.begin() + 1 + excess);
  history_.moments_dropped += excess;
}

bool HistoryTracker::NoteReading(StableInterval::Reading reading, const std::optional<Limits>& limits, bool seen_live) {
  auto& timeline = history_.timeline;
  const bool is_new = limits && (timeline.empty() || timeline.back().limits != limits);
  reading.changed = is_new && !timeline.empty();
  reading.activity.watched = reading.activity.watched && limits;
  if (is_new) {
    timeline.push_back({reading.time, *limits, seen_live});
    Trim();
  }
  return DecidePendingStarts(stable_.Extend(reading)) || is_new;
}

void HistoryTracker::NoteOnlyLaunchers(absl::Time requested) {
  if (requested > stable_.since()) stable_.NoteOnlyLaunchers();
}

bool HistoryTracker::DecidePendingStarts(bool stable) {
  bool changed = false;
  for (RuntimeStart& start : history_.starts) {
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
  if (auto& timeline = history_.timeline; changed && !timeline.empty()) {
    // What came before can have been provisional.
    timeline.erase(timeline.begin(), timeline.end() - 1);
    history_.moments_dropped = 0;
  }
  for (const RunningRuntime& found : runtimes) {
    if (RuntimeStart* known = history_.FindStart(found.runtime, found.process)) {
      changed = UpdateStart(now, found, *known) || changed;
      continue;
    }
    // A pid runs one program at a time.
    std::erase_if(history_.starts, [&](const RuntimeStart& start) {
      return KeyOf(start) == StartKey(found.runtime, found.process.pid);
    });
    history_.starts.push_back(BeginStart(now, found));
    changed = true;
  }
  if (!complete && history_.starts.size() <= 2 * kMaxRuntimes) return changed;
  const size_t ended = std::erase_if(history_.starts, [&](const RuntimeStart& start) {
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
  RuntimeStart* start = history_.FindStart(runtime, process);
  if (start == nullptr || !cpus || start->last_cpus == cpus) return false;
  if (start->last_cpus && is_change) ++start->changes;
  start->last_cpus = cpus;
  return true;
}

std::vector<Limits> HistoryTracker::LimitsSince(absl::Time time) const {
  std::vector<Limits> limits;
  const auto& timeline = history_.timeline;
  for (size_t i = timeline.size(); i > 1 && timeline[i - 1].time >= time; --i) limits.push_back(timeline[i - 2].limits);
  return limits;
}

absl::Time HistoryTracker::QuotaSince() const {
  const auto& timeline = history_.timeline;
  // The kubelet moves cpusets by itself; the spec has no part in that.
  const auto differs = [&](const Moment& moment) {
    return moment.limits.ContainerQuota() != timeline.back().limits.ContainerQuota();
  };
  const auto since = std::find_if(timeline.rbegin(), timeline.rend(), differs).base();
  return since == timeline.end() ? absl::InfiniteFuture() : since->time;
}

bool HistoryTracker::Merge(const History& other) {
  const History before = history_;
  for (const RuntimeStart& theirs : other.starts) {
    RuntimeStart* ours = history_.FindStart(theirs.runtime, theirs.process);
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
  auto& timeline = history_.timeline;
  if (running_ && !timeline.empty()) {
    const auto later =
        absl::c_find_if(other.timeline, [&](const Moment& moment) { return moment.time >= timeline.front().time; });
    if (later != other.timeline.begin() && std::prev(later)->limits == timeline.front().limits)
      timeline.erase(timeline.begin());
    timeline.insert(timeline.begin(), other.timeline.begin(), later);
    Trim();
  }
  return history_ != before;
}

}  // namespace cpulens
