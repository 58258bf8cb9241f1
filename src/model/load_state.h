// What a quota does to a container: its state, and the time for which it stands still. docs/guides/throttling.md has
// the rules.
#pragma once

#include <optional>

#include "model/limits.h"
#include "model/load.h"

namespace cpulens {

inline constexpr double kQuietBelow = 0.05;  // Of all periods are throttled.
inline constexpr double kAtLimitFrom = 0.9;  // Of the quota is used.

// The length of the periods that a container's counters count.
double PeriodSecondsOf(const Limits& limits);

// Unlike throttled time, which the kernel sums over CPUs, this is time on the clock. Nothing without a quota.
std::optional<double> StalledSeconds(const Throttling& throttling, const Limits& limits);

// Of all periods of the window, idle ones too. The kernel's own count leaves those out.
std::optional<double> ShareOfAllPeriods(const Load& load, const Limits& limits);

// Sets its state and its stalled share.
void AssessLoad(const std::optional<Limits>& limits, Load& load);

// Nothing if it has no state.
std::optional<Constraint> ConstraintOf(const std::optional<Load>& load);

}  // namespace cpulens
