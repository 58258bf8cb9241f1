#include "agent/load_meter.h"

#include <utility>

#include "model/load_state.h"

namespace cpulens {
namespace {

// Sets `now.by_parents` and `now.stalled_seconds`. Across a reset of the counters they stand still.
void SumUp(const std::optional<LoadSample>& earlier, std::optional<double> age_seconds, const Limits& limits,
           LoadSample& now) {
  Throttling sum;
  double stalled = 0;
  std::optional<ContainerThrottling> throttling;
  if (earlier && earlier->by_parents) {
    sum = *earlier->by_parents;
    stalled = earlier->stalled_seconds.value_or(0);
    if (LeadsTo(*earlier, now)) throttling = ThrottlingBetween(*earlier, now);
  } else {
    throttling = ThrottlingSinceStart(now, age_seconds);
  }
  if (throttling) {
    sum.periods += throttling->all.periods - throttling->own.periods;
    sum.throttled_periods += throttling->all.throttled_periods - throttling->own.throttled_periods;
    sum.seconds += throttling->all.seconds - throttling->own.seconds;
    stalled += StalledSeconds(throttling->all, limits).value_or(0);
  }
  now.by_parents = sum;
  now.stalled_seconds = stalled;
}

}  // namespace

void LoadMeter::Note(LoadSample reading, std::optional<double> age_seconds, const Limits& limits) {
  SumUp(reading_, age_seconds, limits, reading);
  reading_ = std::move(reading);
  current_ = true;
}

void LoadMeter::Restore(const std::vector<LoadSample>& samples, const Limits& limits) {
  if (samples.empty() || !reading_) return;
  for (const LoadSample& sample : samples) Keep(sample);
  if (LeadsTo(samples.back(), *reading_)) SumUp(samples.back(), std::nullopt, limits, *reading_);
}

void LoadMeter::Sample(std::optional<double> pressure_seconds) {
  if (!reading_) return;
  reading_->pressure_seconds = pressure_seconds;
  Keep(*reading_);
}

void LoadMeter::Keep(LoadSample sample) {
  constexpr size_t kKeptSamples = 3;
  if (samples_.size() == kKeptSamples) samples_.erase(samples_.begin());
  samples_.push_back(std::move(sample));
}

Counters LoadMeter::Complete(Counters own, const std::optional<Limits>& limits) const {
  if (!reading_ || !reading_->by_parents) return own;
  const Throttling& more = *reading_->by_parents;
  if (own.periods) *own.periods += more.periods;
  if (own.throttled_periods) *own.throttled_periods += more.throttled_periods;
  if (own.throttled_seconds) *own.throttled_seconds += more.seconds;
  if (limits && limits->EffectiveQuota() && own.throttled_seconds) own.stalled_seconds = reading_->stalled_seconds;
  return own;
}

std::vector<LoadSample> LoadMeter::Stored() const {
  std::vector<LoadSample> stored;
  if (samples_.size() > 1) stored.push_back(samples_[samples_.size() - 2]);
  if (reading_) stored.push_back(*reading_);
  return stored;
}

}  // namespace cpulens
