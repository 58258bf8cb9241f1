#pragma once

#include <absl/time/time.h>

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "agent/stable_interval.h"
#include "agent/timeline.h"
#include "model/history.h"

namespace cpulens {

// A runtime as a process read found it.
struct RunningRuntime {
  std::string runtime;
  ProcessId process;
  std::optional<StartBounds> start;  // Unknown on a recorded node.
  Limits limits;                     // Of its own cgroup, now.
  std::optional<int> pinned_cpus;
};

// Keeps one container's history. It has no clock: every call is told the time.
class HistoryTracker {
 public:
  // `seen_created`: an event reported the new cgroup. `restored` is what an earlier agent left, or empty.
  HistoryTracker(absl::Time now, bool seen_created, History restored);

  // The next four return whether the history changed. `limits` is nothing if they could not be read.
  bool NoteReading(StableInterval::Reading reading, const std::optional<Limits>& limits, bool seen_live);

  // A process read found the workload running, with these runtimes and no others. `complete` is false if some
  // processes could not be read; no runtime is forgotten then.
  bool NoteRunning(absl::Time now, const std::vector<RunningRuntime>& runtimes, bool complete);

  // `is_change`: a count that differs from the last one adds to the runtime's changes.
  bool NoteCount(const std::string& runtime, const ProcessId& process, std::optional<int> cpus, bool is_change = true);

  // Adds what another agent saw of the same container earlier or better.
  bool Merge(const History& other);

  // A process read that was requested at that time found only the container runtime's own processes.
  void NoteOnlyLaunchers(absl::Time requested);

  // A start is pending until its runtime has surely counted, and a later reading finds that no limit was written. It
  // is then observed. This is when the latest pending start was found.
  std::optional<absl::Time> StartPendingSince() const;
  bool LacksOnlyAReading() const;

  // The limits that were in force at some time since then, except the present ones.
  std::vector<Limits> LimitsSince(absl::Time time) const;

  bool running() const { return running_; }
  const Timeline& timeline() const { return timeline_; }
  const std::vector<RuntimeStart>& starts() const { return starts_; }
  History history() const { return {timeline_.Moments(), timeline_.dropped(), starts_}; }

 private:
  // What is known of a start but is not stored.
  struct StartNotes {
    absl::Time found;
    StartBounds bounds;
    bool pending = false;
  };
  using StartKey = std::pair<std::string, int>;
  static StartKey KeyOf(const RuntimeStart& start) { return {start.runtime, start.process.pid}; }

  RuntimeStart BeginStart(absl::Time now, const RunningRuntime& found);
  bool UpdateStart(absl::Time now, const RunningRuntime& found, RuntimeStart& start);
  bool DecidePendingStarts(bool stable);

  Timeline timeline_;
  std::vector<RuntimeStart> starts_;
  StableInterval stable_;
  std::map<StartKey, StartNotes> notes_;
  bool running_;
};

}  // namespace cpulens
