// How much CPU a container used, and how much it was kept from using.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/facts.h"

namespace cpulens {

// The kernel's counters at one time.
struct LoadSample {
  struct Throttling {
    int level = 0;  // 0 for the container's cgroup, 1 for its parent, -1 for a child that holds its quota.
    uint64_t periods = 0;
    uint64_t throttled_periods = 0;
    double seconds = 0;
    bool operator==(const Throttling&) const = default;
  };

  double taken = 0;  // Seconds on the steady clock.
  std::optional<double> usage_seconds;
  std::optional<double> pressure_seconds;
  std::vector<Throttling> throttling;

  void AddLevel(int level, const Counters& counters);  // If they have the counts of periods.
  bool operator==(const LoadSample&) const = default;
};

struct Load {
  bool since_start = true;
  std::optional<double> window_seconds;
  std::optional<double> usage_cpus;
  std::optional<double> pressure_ratio;

  // Those of the quota that throttles most, be it its own or a parent's.
  std::optional<double> throttled_ratio;
  std::optional<double> throttled_seconds;
  uint64_t throttled_periods = 0;
  uint64_t periods = 0;
  bool by_parent = false;

  // More than now and then.
  bool throttled() const { return throttled_periods >= 5 && throttled_ratio >= 0.05; }
};

// The load from the first usable one of `samples` to the last. With no such pair it is since the container's start,
// `age_seconds` before the last. REQUIRES: at least one sample.
Load MeasureLoad(const std::vector<LoadSample>& samples, std::optional<double> age_seconds);

}  // namespace cpulens
