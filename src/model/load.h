// How much CPU a container used, and how much of the throttling at each level of the cgroup tree was its own.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/facts.h"

namespace cpulens {

inline constexpr double kMaxCounter = 1e20;             // Above any counter of 64 bits.
inline constexpr uint64_t kFewestThrottledPeriods = 5;  // Fewer say nothing, however short the window.

struct Throttling {
  uint64_t periods = 0;
  uint64_t throttled_periods = 0;
  double seconds = 0;  // Summed over CPUs.
  bool operator==(const Throttling&) const = default;
};

// The kernel's counters at one time.
struct LoadSample {
  // One cgroup's cpu.stat. It counts what that cgroup's own quota did, to whichever container below it.
  struct Level {
    int level = 0;  // 0 for the container's cgroup, 1 for its parent, -1 for a child that holds its quota.
    Throttling throttling;
    std::optional<double> usage_seconds;  // A parent's. Needed only without `local_seconds`.
    std::optional<Quota> quota;           // Not stored, since only the latest sample's is used.
    bool operator==(const Level&) const = default;
  };

  double taken = 0;  // Seconds on the steady clock.
  std::optional<double> usage_seconds;
  std::optional<double> pressure_seconds;
  std::vector<Level> levels;
  std::optional<double> local_seconds;    // cpu.stat.local: the time for which any quota held the container back.
  std::optional<Throttling> by_parents;   // What the agent has added to the container's own counters so far.
  std::optional<double> stalled_seconds;  // What the agent has summed up so far.

  void AddLevel(int level, const Counters& counters, std::optional<Quota> quota);  // If they count periods.
  const Level* AtLevel(int level) const;
  bool operator==(const LoadSample&) const = default;
};

struct Load {
  bool since_start = true;
  std::optional<double> window_seconds;
  std::optional<double> usage_cpus;
  std::optional<double> pressure_ratio;

  // By any quota, its own or a parent's.
  std::optional<double> throttled_ratio;
  std::optional<double> throttled_seconds;
  uint64_t throttled_periods = 0;
  uint64_t periods = 0;
  bool by_parent = false;  // Mostly, and by another quota than its own.

  // AssessLoad works these out from the rest. Nothing without a quota, or where they cannot be told.
  std::optional<LoadState> state;
  std::optional<double> stalled_ratio;
  std::optional<double> stalled_cpus;  // The stalled share times the limit. Only where that may not be the present one.

  // More than now and then while it runs, however seldom that is.
  bool throttled() const { return throttled_periods >= kFewestThrottledPeriods && throttled_ratio >= 0.05; }
};

// False if a counter has gone back, as when someone resets it.
bool LeadsTo(const LoadSample& earlier, const LoadSample& now);

// The load from the first usable one of `samples` to the last. With no such pair it is since the container's start,
// `age_seconds` before the last. REQUIRES: at least one sample.
Load MeasureLoad(const std::vector<LoadSample>& samples, std::optional<double> age_seconds);

struct ContainerThrottling {
  Throttling own;          // By its own quota.
  Throttling all;          // By any. No part of it is below `own`.
  bool by_parent = false;  // As in Load.
};

void SetThrottling(const ContainerThrottling& throttling, Load& load);

// Nothing if no level counts periods. REQUIRES: LeadsTo(earlier, now).
std::optional<ContainerThrottling> ThrottlingBetween(const LoadSample& earlier, const LoadSample& now);
std::optional<ContainerThrottling> ThrottlingSinceStart(const LoadSample& now, std::optional<double> age_seconds);

}  // namespace cpulens
