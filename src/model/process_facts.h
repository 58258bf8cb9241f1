// The plain facts that cross from the process reader to the rest of the agent. Of a container's text they hold only
// its name and those of its pools, their libraries and its resources.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/problem.h"
#include "model/limits.h"
#include "model/platform.h"
#include "model/pool.h"
#include "model/runtime.h"
#include "model/spin.h"

namespace cpulens {

inline constexpr int kTicksPerSecond = 100;  // USER_HZ.
inline double TicksToSeconds(uint64_t ticks) { return static_cast<double>(ticks) / kTicksPerSecond; }

inline constexpr size_t kMaxProcesses = 4096;  // Examined in one container.
inline constexpr size_t kMaxThreads = 16384;   // Whose names are read in one container.
inline constexpr size_t kMaxRuntimes = 16;     // Reported for one container.
inline constexpr size_t kMaxSpins = 8;
inline constexpr size_t kMaxPeers = 32;
inline constexpr size_t kMaxAncestors = 32;

struct ProcessFacts;

struct ReadRequest {
  uint64_t key = 0;                      // Names the container in the reader's cache. Not 0.
  std::vector<std::vector<int>> groups;  // Pids, by cgroup. None at all: forget the container.
  bool wants_name = false;
  bool has_result = false;                    // An answer that is the same as the last may be left out.
  bool throttled = false;                     // It is then worth finding out which pools are busy.
  bool afresh = false;                        // Read again even what shows no sign of a change.
  std::string provenance_of;                  // The container's id, if that is asked for.
  std::shared_ptr<const ProcessFacts> known;  // The last answer, for a reader that did not give it.
  bool operator==(const ReadRequest&) const = default;
};

// One program in one process. Within a boot it recurs only if the program execs its own binary.
struct ProcessId {
  int pid = 0;
  uint64_t start_ticks = 0;
  uint64_t program_inode = 0;
  bool operator==(const ProcessId&) const = default;
};

// What was read off a process.
struct Observation {
  std::optional<int> cpus;
  std::optional<int> cpus_at_start;
  bool operator==(const Observation&) const = default;
};

// When a runtime read its limits, in microseconds since boot.
struct StartWindow {
  int64_t after = 0;
  std::optional<int64_t> by;  // Nothing while that may still be to come.
  bool operator==(const StartWindow&) const = default;
};

// A runtime in a container: the oldest of the processes that count alike, standing for all of them.
struct DetectedRuntime {
  Runtime runtime;
  ProcessId process;
  int group = 0;  // Index into ReadRequest::groups.
  View view;
  std::optional<int> affinity_cpus;
  StartWindow start;
  int processes = 1;
  Observation observed;
  std::vector<ProcessId> peers;  // Up to kMaxPeers of the others that were started on their own, and are no forks.
  bool operator==(const DetectedRuntime&) const = default;
};

// Where a container outside any pod comes from.
struct Provenance {
  std::optional<Platform> platform;  // By its engine's files.
  std::vector<int> ancestors;        // Of its first process, the parent first.
  bool operator==(const Provenance&) const = default;
};

struct ProcessFacts {
  enum class Kind {
    kRunning,
    kStarting,  // Only the container runtime's own process is there.
    kPause,     // By its program's name, which a workload can have too.
    kOpaque,
    kGone,  // None of its processes is in /proc.
  };
  Kind kind = Kind::kRunning;
  bool maps_denied = false;
  bool environment_denied = false;
  uint64_t first_start_ticks = 0;
  std::string container_name;  // From the kubelet's mounts, if asked for.
  std::vector<DetectedRuntime> detected_runtimes;
  std::vector<Pool> pools;  // Largest first.
  std::vector<Problem> problems;
  std::optional<Provenance> provenance;
  int malloc_arenas = 0;  // Of the process that has the most, if that has many.
  int threads = 0;
  std::vector<Spin> spins;

  bool shows_work() const { return !detected_runtimes.empty() || !pools.empty(); }
  bool operator==(const ProcessFacts&) const = default;
};

// A read that takes this long is reported even if nothing has changed.
inline constexpr int64_t kSlowReadMs = 50;

struct ReadResult {
  uint64_t key = 0;
  int64_t took_ms = 0;
  ProcessFacts process_facts;
};

}  // namespace cpulens
