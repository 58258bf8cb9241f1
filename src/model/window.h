// What --since adds to a report.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/load.h"
#include "model/load_history.h"
#include "model/snapshot.h"
#include "model/spread.h"

namespace cpulens {

// The step with the most stalls or, if there were none, with the most usage.
struct WorstStep {
  Interval interval;
  Load load;
  std::string pod;

  bool IsWorseThan(const WorstStep& other) const;
};

// Containers that are set up in another way have taken over, and count differently.
struct CountChange {
  absl::Time time;  // When the first of them started.
  std::string runtime;
  Spread before, after;
};

// Of one container, or the mean of a workload's replicas. Its limit and its count are the largest.
struct ChartPoint {
  Interval interval;
  std::optional<double> usage_cpus, stalled_ratio, limit_cpus, count;
};
using Chart = std::vector<ChartPoint>;  // Oldest first.

Chart ChartOf(const ContainerReport& container, const LoadHistory& history);

struct WindowSummary {
  std::optional<WorstStep> worst;
  std::vector<CountChange> count_changes;
  Chart chart;  // Only of a workload, and for a format that draws it.
};

}  // namespace cpulens
