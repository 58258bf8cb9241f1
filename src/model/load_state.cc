#include "model/load_state.h"

#include <algorithm>

namespace cpulens {
namespace {

// A cgroup can be older than its first process, and the first moment of a container is no measure.
std::optional<double> CoveredSeconds(const Load& load, const Limits& limits) {
  if (!load.window_seconds) return std::nullopt;
  return std::max({1.0, *load.window_seconds, static_cast<double>(load.periods) * PeriodSecondsOf(limits)});
}

}  // namespace

double PeriodSecondsOf(const Limits& limits) {
  return limits.ContainerQuota().value_or(limits.EffectiveQuota().value_or(Quota())).period_seconds();
}

// P CPUs that run from the start of a period use up a quota of L CPUs, and then wait for P - L periods between them.
std::optional<double> StalledSeconds(const Throttling& throttling, const Limits& limits) {
  const auto quota = limits.EffectiveQuota();
  if (!quota) return std::nullopt;
  if (throttling.throttled_periods == 0) return 0;
  const double throttled = static_cast<double>(throttling.throttled_periods) * PeriodSecondsOf(limits);
  const double parallelism = quota->cpus() + throttling.seconds / throttled;
  return throttling.seconds / std::max(1.0, parallelism);
}

std::optional<double> ShareOfAllPeriods(const Load& load, const Limits& limits) {
  const auto seconds = CoveredSeconds(load, limits);
  if (!seconds) return std::nullopt;
  return std::min(1.0, static_cast<double>(load.throttled_periods) * PeriodSecondsOf(limits) / *seconds);
}

void AssessLoad(const std::optional<Limits>& limits, Load& load) {
  constexpr double kTrifle = 0.01;
  load.state.reset();
  load.stalled_ratio.reset();
  load.stalled_cpus.reset();
  const auto quota = limits ? limits->EffectiveQuota() : std::nullopt;
  if (!limits || !quota || !load.throttled_seconds) return;
  const auto seconds = CoveredSeconds(load, *limits);
  if (!seconds && load.throttled_periods > 0) return;
  // From inside a container, the time is all that shows of a parent's quota.
  if (load.throttled_periods == 0 && load.by_parent && *load.throttled_seconds > kTrifle * seconds.value_or(0)) return;

  const Throttling throttling{load.periods, load.throttled_periods, *load.throttled_seconds};
  load.stalled_ratio = std::min(1.0, StalledSeconds(throttling, *limits).value_or(0) / seconds.value_or(1));
  if (load.throttled_periods < kFewestThrottledPeriods || ShareOfAllPeriods(load, *limits) < kQuietBelow) {
    load.state = LoadState::kQuiet;
  } else if (load.usage_cpus) {
    load.state = *load.usage_cpus >= kAtLimitFrom * quota->cpus() ? LoadState::kAtLimit : LoadState::kBursts;
  }
}

std::optional<Constraint> ConstraintOf(const std::optional<Load>& load) {
  if (!load || !load->state) return std::nullopt;
  return Constraint{*load->state, load->by_parent && load->state != LoadState::kQuiet};
}

}  // namespace cpulens
