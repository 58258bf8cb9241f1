#pragma once

#include <absl/time/time.h>

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "agent/steadiness.h"
#include "model/history.h"

namespace cpulens {

// A runtime as a probe found it.
struct Arrival {
  std::string runtime;
  ProcessId process;
  std::optional<StartBounds> start;  // Unknown in a recording.
  Limits limits;                     // Of its own cgroup, now.
  std::optional<int> pinned_cpus;
};

// Writes one container's history. It has no clock: every call is told the time.
class Recorder {
 public:
  // `from_birth`: the cgroup was seen to appear. `restored` is what an earlier agent left, or empty.
  Recorder(absl::Time now, bool from_birth, History restored);

  // Each of these says whether the history changed. `limits` is nothing if they could not be read.
  bool NoteReading(Steadiness::Reading reading, const std::optional<Limits>& limits, bool seen_live);

  // A probe found the workload running, with these runtimes and no others. `complete` is false if some processes could
  // not be read; nothing is forgotten then.
  bool NoteRunning(absl::Time now, const std::vector<Arrival>& arrivals, bool complete);

  // `is_change`: a count that differs from the last one adds to the runtime's changes.
  bool NoteCount(const std::string& runtime, const ProcessId& process, std::optional<int> cpus, bool is_change = true);

  // Takes from another agent's history of the same container what it saw earlier or better.
  bool Merge(const History& other);

  // A probe that was asked for at `asked` found only the container runtime's own processes.
  void NoteOnlyLaunchers(absl::Time asked);

  // A start is observed once its runtime has surely counted, and a reading after that finds the limits untouched.
  // The first gives when the latest such start was found.
  std::optional<absl::Time> AwaitsStartSince() const;
  bool LacksOnlyAReading() const;

  // When the container's quota got its present value. The infinite future if it has none on record.
  absl::Time QuotaSince() const;

  // The limits that were in force at some time since then, but for the present ones.
  std::vector<Limits> LimitsSince(absl::Time time) const;

  bool running() const { return running_; }
  const History& history() const { return history_; }

 private:
  // What is known of a start beyond its record.
  struct Trail {
    absl::Time found;
    StartBounds bounds;
    bool awaited = false;
  };
  using TrailKey = std::pair<std::string, int>;
  static TrailKey KeyOf(const RuntimeStart& start) { return {start.runtime, start.process.pid}; }

  RuntimeStart Begin(absl::Time now, const Arrival& arrival);
  bool Follow(absl::Time now, const Arrival& arrival, RuntimeStart& start);
  bool JudgeAwaited(bool steady);
  void Trim();

  History history_;
  Steadiness steadiness_;
  std::map<TrailKey, Trail> trails_;
  bool running_;
};

}  // namespace cpulens
