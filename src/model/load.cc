#include "model/load.h"

#include <algorithm>

namespace cpulens {
namespace {

using Throttling = LoadSample::Throttling;

constexpr double kShortestWindowSeconds = 1;

const Throttling* AtLevel(const LoadSample& sample, int level) {
  const auto found = std::find_if(sample.throttling.begin(), sample.throttling.end(),
                                  [&](const Throttling& throttling) { return throttling.level == level; });
  return found == sample.throttling.end() ? nullptr : &*found;
}

// Counters go back when someone resets them.
bool LeadsTo(const LoadSample& earlier, const LoadSample& now) {
  if (now.taken - earlier.taken < kShortestWindowSeconds) return false;
  const auto went_back = [&](std::optional<double> LoadSample::*counter) {
    return now.*counter && now.*counter < earlier.*counter;
  };
  if (went_back(&LoadSample::usage_seconds) || went_back(&LoadSample::pressure_seconds)) return false;
  return std::all_of(now.throttling.begin(), now.throttling.end(), [&](const Throttling& level) {
    const Throttling* then = AtLevel(earlier, level.level);
    return then == nullptr || (then->periods <= level.periods && then->throttled_periods <= level.throttled_periods &&
                               then->seconds <= level.seconds);
  });
}

void AddThrottling(const Throttling& then, const Throttling& now, Load& load) {
  const uint64_t periods = now.periods - then.periods;
  const uint64_t throttled = std::min(periods, now.throttled_periods - then.throttled_periods);
  const double ratio = periods == 0 ? 0 : static_cast<double>(throttled) / static_cast<double>(periods);
  if (load.throttled_ratio >= ratio && (load.periods > 0 || periods == 0)) return;
  load.throttled_ratio = ratio;
  load.throttled_seconds = now.seconds - then.seconds;
  load.throttled_periods = throttled;
  load.periods = periods;
  load.by_parent = now.level > 0;
}

}  // namespace

void LoadSample::AddLevel(int level, const Counters& counters) {
  if (!counters.periods || !counters.throttled_periods) return;
  throttling.push_back({level, *counters.periods, *counters.throttled_periods, counters.throttled_seconds.value_or(0)});
}

Load MeasureLoad(const std::vector<LoadSample>& samples, std::optional<double> age_seconds) {
  const LoadSample& now = samples.back();
  const auto earlier =
      std::find_if(samples.begin(), samples.end(), [&](const LoadSample& sample) { return LeadsTo(sample, now); });
  Load load;
  load.since_start = earlier == samples.end();
  if (!load.since_start) load.window_seconds = now.taken - earlier->taken;
  if (load.since_start && age_seconds > 0) load.window_seconds = age_seconds;

  const auto rate = [&](std::optional<double> LoadSample::*counter) -> std::optional<double> {
    const std::optional<double> then = load.since_start ? 0 : (*earlier).*counter;
    if (!then || !(now.*counter) || !load.window_seconds) return std::nullopt;
    return (*(now.*counter) - *then) / *load.window_seconds;
  };
  load.usage_cpus = rate(&LoadSample::usage_seconds);
  if (const auto pressure = rate(&LoadSample::pressure_seconds)) load.pressure_ratio = std::min(*pressure, 1.0);
  const Throttling untouched;
  for (const Throttling& level : now.throttling) {
    const Throttling* then = load.since_start ? &untouched : AtLevel(*earlier, level.level);
    if (then != nullptr) AddThrottling(*then, level, load);
  }
  return load;
}

}  // namespace cpulens
