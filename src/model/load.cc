#include "model/load.h"

#include <absl/algorithm/container.h>

#include <algorithm>

#include "model/throttling.h"

namespace cpulens {
namespace {

constexpr double kMinWindowSeconds = 1;

void SetThrottling(const ContainerThrottling& throttling, Load& load) {
  const Throttling& all = throttling.all;
  load.periods = all.periods;
  load.throttled_periods = std::min(all.periods, all.throttled_periods);
  load.throttled_ratio =
      all.periods == 0 ? 0 : static_cast<double>(load.throttled_periods) / static_cast<double>(all.periods);
  load.throttled_seconds = all.seconds;
  load.by_parent = throttling.by_parent;
}

}  // namespace

void LoadSample::AddLevel(int level, const Counters& counters, std::optional<Quota> quota) {
  if (!counters.periods || !counters.throttled_periods) return;
  levels.push_back({level,
                    {*counters.periods, *counters.throttled_periods, counters.throttled_seconds.value_or(0)},
                    level > 0 ? counters.usage_seconds : std::nullopt,
                    quota});
}

const LoadSample::Level* LoadSample::AtLevel(int level) const {
  const auto found = absl::c_find_if(levels, [&](const Level& one) { return one.level == level; });
  return found == levels.end() ? nullptr : &*found;
}

bool LeadsTo(const LoadSample& earlier, const LoadSample& now) {
  for (const auto counter : {&LoadSample::usage_seconds, &LoadSample::pressure_seconds, &LoadSample::local_seconds}) {
    if (now.*counter && now.*counter < earlier.*counter) return false;
  }
  return absl::c_all_of(now.levels, [&](const LoadSample::Level& level) {
    const LoadSample::Level* then = earlier.AtLevel(level.level);
    return then == nullptr || (then->throttling.periods <= level.throttling.periods &&
                               then->throttling.throttled_periods <= level.throttling.throttled_periods &&
                               then->throttling.seconds <= level.throttling.seconds);
  });
}

Load MeasureLoad(const std::vector<LoadSample>& samples, std::optional<double> age_seconds) {
  const LoadSample& now = samples.back();
  const auto earlier = absl::c_find_if(samples, [&](const LoadSample& sample) {
    return now.taken - sample.taken >= kMinWindowSeconds && LeadsTo(sample, now);
  });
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
  const auto throttling =
      load.since_start ? ThrottlingSinceStart(now, load.window_seconds) : ThrottlingBetween(*earlier, now);
  if (throttling) SetThrottling(*throttling, load);
  return load;
}

}  // namespace cpulens
