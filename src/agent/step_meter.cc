#include "agent/step_meter.h"

#include <algorithm>

namespace cpulens {

StepMeter::Totals StepMeter::TotalsOf(absl::Time time, const LoadSample& reading) {
  Totals totals{time};
  auto& values = totals.values;
  values[LoadStep::kUsage] = reading.usage_seconds;
  values[LoadStep::kPressure] = reading.pressure_seconds;
  const auto throttling = ThrottlingSinceStart(reading, std::nullopt);
  if (!throttling) return totals;
  const Throttling by_parents = reading.by_parents.value_or(Throttling());
  values[LoadStep::kPeriods] = throttling->own.periods + by_parents.periods;
  values[LoadStep::kThrottledPeriods] = throttling->own.throttled_periods + by_parents.throttled_periods;
  values[LoadStep::kThrottledSeconds] = throttling->own.seconds + by_parents.seconds;
  values[LoadStep::kByParent] = by_parents.throttled_periods;
  values[LoadStep::kStalled] = reading.stalled_seconds;
  return totals;
}

// Had it been throttled since the reading, there would be a later one.
StepMeter::Totals StepMeter::TotalsOf(absl::Time time, const LoadSample& reading, const Counters& own) {
  LoadSample later = reading;
  later.usage_seconds = std::max(later.usage_seconds, own.usage_seconds);
  later.pressure_seconds.reset();
  for (LoadSample::Level& level : later.levels) {
    if (level.level <= 0) level.throttling.periods = std::max(level.throttling.periods, own.periods.value_or(0));
  }
  return TotalsOf(time, later);
}

void StepMeter::EndStep(const Totals& totals) {
  if (begin_ && totals.time - begin_->time < absl::Milliseconds(20)) return;
  const std::optional<Totals> begin = std::exchange(begin_, totals);
  if (!begin || totals.time - begin->time > 2 * kRetention) return;
  LoadStep step({begin->time, totals.time});
  for (size_t i = 0; i < LoadStep::kRates; ++i) {
    const std::optional<double> then = begin->values.at(i);
    const std::optional<double> now = totals.values.at(i);
    // Across a reset of a counter its rate is not known.
    if (then && now >= then) step.Set(static_cast<LoadStep::Rate>(i), (now.value_or(0) - *then) / step.seconds());
  }
  history_.Append(step);
  history_.DropBefore(totals.time - kRetention);
}

}  // namespace cpulens
