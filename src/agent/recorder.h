#pragma once

#include <absl/time/time.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/history.h"

namespace cpulens {

// An agent that comes later than this to a change or a new process was not watching.
inline constexpr absl::Duration kLongestLag = absl::Milliseconds(500);

// A runtime as a probe found it.
struct Arrival {
  std::string runtime;
  ProcessId process;
  std::optional<absl::Time> forked;  // When its process began, which is before any exec. Unknown in a recording.
  std::optional<absl::Time> began;   // When the runtime itself says it began.
  Limits limits;                     // Of its own cgroup, now.
  std::optional<int> pinned_cpus;
  absl::Time seen = absl::InfinitePast();  // When the probe's answer came.
  bool will_date_itself = false;           // A later probe may bring `began`.
};

// Writes one container's history. It has no clock: every call is told the time.
class Recorder {
 public:
  // `from_birth`: the cgroup was seen to appear. `restored` is what an earlier agent left, or empty.
  Recorder(absl::Time now, bool from_birth, History restored);

  // Each of these says whether the history changed.
  bool NoteLimits(absl::Time now, const Limits& limits, bool seen_live);

  // A probe that was asked for at `asked` found the workload running, with these runtimes and no others.
  // `complete` is false if some processes could not be read; nothing is forgotten then.
  bool NoteRunning(absl::Time asked, const std::vector<Arrival>& arrivals, bool complete);

  // `is_change`: a count that differs from the last one adds to the runtime's changes.
  bool NoteCount(const std::string& runtime, const ProcessId& process, std::optional<int> cpus, bool is_change = true);

  // Takes from another agent's history of the same container what it saw earlier or better.
  bool Merge(const History& other);

  // The container has no process, or only the container runtime's own, so its limits may be provisional.
  void NoteNotRunning(absl::Time now);

  // The agent was held up, and the limits changed meanwhile: whatever started since the last look was not seen.
  void NoteGap(absl::Time now);

  // When the container's quota got its present value. The infinite future if it has none on record.
  absl::Time QuotaSince() const;

  // The limits that were in force at some time since then, but for the present ones.
  std::vector<Limits> LimitsSince(absl::Time time) const;

  bool running() const { return running_; }
  const History& history() const { return history_; }

 private:
  // The circumstances in which a runtime was first found.
  struct Discovery {
    absl::Time asked;
    std::optional<absl::Time> look_before;
    bool first_sight = false;  // Of the container's workload.
  };

  bool SawItStart(const Arrival& arrival, const Discovery& discovery) const;
  absl::Time EstimateStart(const Arrival& arrival, const Discovery& discovery) const;
  bool ChangesLeaveDoubt(const Moment& at_start, const Arrival& arrival, const Discovery& discovery) const;
  RuntimeStart Begin(const Arrival& arrival, const Discovery& discovery) const;
  bool Revise(absl::Time now, const Arrival& arrival, RuntimeStart& start);
  const Moment* MomentAt(absl::Time time) const;
  void Trim();

  History history_;
  absl::Time watching_since_;
  std::optional<absl::Time> last_look_;  // The last time that the processes were known.
  std::map<int, Discovery> undated_;     // By pid: runtimes that were found before they could say when they began.
  bool from_birth_;
  bool running_;
};

}  // namespace cpulens
