#include "model/window.h"

#include <algorithm>
#include <tuple>

namespace cpulens {

bool WorstStep::IsWorseThan(const WorstStep& other) const {
  return std::tuple(load.stalled_ratio.value_or(0), load.usage_cpus, other.pod, other.interval.from) >
         std::tuple(other.load.stalled_ratio.value_or(0), other.load.usage_cpus, pod, interval.from);
}

Chart ChartOf(const ContainerReport& container, const LoadHistory& history) {
  const ContainerReport& real = container.what_if ? *container.what_if->before : container;
  Chart chart;
  chart.reserve(history.steps().size());
  for (const LoadStep& step : history.steps()) {
    ChartPoint& point =
        chart.emplace_back(ChartPoint{step.interval(), step.Get(LoadStep::kUsage), step.Get(LoadStep::kStalled)});
    const auto moment = MomentDuring(real.timeline, real.moments_dropped, point.interval);
    if (const auto quota = moment ? real.timeline[*moment].limits.EffectiveQuota() : std::nullopt)
      point.limit_cpus = quota->cpus();
    for (const RuntimeReport& runtime : real.runtimes) {
      std::optional<int> cpus = runtime.cpus();
      if (runtime.by_rule.resizes_itself && !runtime.may_have_chosen() && moment != real.timeline.size() - 1)
        cpus = moment && *moment < runtime.timeline_cpus.size() ? runtime.timeline_cpus[*moment] : std::nullopt;
      point.count = std::max<std::optional<double>>(point.count, cpus);
    }
  }
  return chart;
}

}  // namespace cpulens
