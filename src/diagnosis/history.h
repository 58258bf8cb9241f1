#pragma once

#include <absl/time/time.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "process/probe.h"
#include "runtimes/limits.h"

namespace cpulens {

inline constexpr size_t kMostMoments = 64;

// An agent that comes later than this to a change or a new process was not watching.
inline constexpr absl::Duration kLongestLag = absl::Milliseconds(500);

// The limits from one time on.
struct Moment {
  absl::Time time;
  Limits limits;
  bool seen_live = false;  // Else the change came at some time before, and a rescan found it.
  bool operator==(const Moment&) const = default;
};

// What a runtime started under. These are inputs: the counts are worked out anew by whichever release reads them.
struct RuntimeStart {
  std::string runtime;
  ProcessId process;
  absl::Time time;
  bool observed = false;
  Limits limits;
  std::optional<int> pinned_cpus;
  uint64_t changes = 0;  // Of its count.
  std::optional<int> last_cpus;
  bool operator==(const RuntimeStart&) const = default;
};

struct History {
  std::vector<Moment> timeline;  // The first, and the latest ones up to kMostMoments.
  uint64_t moments_dropped = 0;
  std::vector<RuntimeStart> starts;

  const RuntimeStart* FindStart(const std::string& runtime, const ProcessId& process) const;
  bool operator==(const History&) const = default;
};

// A runtime as a probe found it.
struct Arrival {
  std::string runtime;
  ProcessId process;
  std::optional<absl::Time> forked;  // When its process began, which is before any exec. Unknown in a recording.
  std::optional<absl::Time> began;   // When the runtime itself says it began.
  Limits limits;                     // Of its own cgroup, now.
  std::optional<int> pinned_cpus;
  absl::Time seen = absl::InfinitePast();  // When the probe's answer came.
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

  bool NoteCount(const std::string& runtime, const ProcessId& process, std::optional<int> cpus);

  // Takes from another agent's history of the same container what it saw earlier or better.
  bool Merge(const History& other);

  // The container has no process, or only the container runtime's own, so its limits may be provisional.
  void NoteNotRunning(absl::Time now);

  // The agent was held up, and the limits changed meanwhile: whatever started since the last look was not seen.
  void NoteGap(absl::Time now);

  bool running() const { return running_; }
  const History& history() const { return history_; }

 private:
  // The circumstances in which a runtime was first found.
  struct Discovery {
    absl::Time asked;
    std::optional<absl::Time> look_before;
    bool first_sight = false;  // Of the container's workload.
  };

  RuntimeStart Begin(const Arrival& arrival, const Discovery& discovery) const;
  bool Revise(absl::Time now, const Arrival& arrival, RuntimeStart& start);
  const Moment* MomentAt(absl::Time time) const;
  void Trim();

  History history_;
  absl::Time watching_since_;
  std::optional<absl::Time> last_look_;  // The last time that the processes were known.
  std::map<int, Discovery> undated_;     // By pid: JVMs that were found before they could say when they began.
  bool from_birth_;
  bool running_;
};

}  // namespace cpulens
