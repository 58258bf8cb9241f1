#include "scenario/forecast.h"

#include <absl/algorithm/container.h>

#include <array>
#include <cmath>
#include <set>

#include "model/load_state.h"
#include "scenario/replay.h"

namespace cpulens {
namespace {

constexpr double kTolerance = 0.07;  // In the share of periods.

// Empty if nothing speaks against a replay.
std::string WhyNoReplay(const UsageTrace& trace, const Load& load, const ContainerReport& container) {
  constexpr double kLeastUsageSeconds = 0.02;
  constexpr double kLongestStep = 3 * kSampleStepSeconds;
  constexpr double kMostMissed = 0.1;
  if (!trace.fault.empty()) return trace.fault;
  if (!load.usage_cpus || !load.window_seconds || trace.steps.empty()) return "Its usage cannot be read.";
  if (load.state == LoadState::kAtLimit)
    return "It was at its limit, so the sample does not show how much more it would use.";
  if (absl::c_any_of(container.findings, [](const Finding& one) { return one.throttles == Throttles::kBySpinning; }))
    return "Its workers spin, and would use whatever a higher limit gives them. Fix that first.";
  if (load.by_parent) return "A parent's quota held it back, which others may use too.";
  if (*load.usage_cpus * *load.window_seconds < kLeastUsageSeconds)
    return "It hardly ran. Sample it for longer, or while it is under load.";
  double missed = 0;
  for (const UsageStep& step : trace.steps) missed += step.seconds > kLongestStep ? step.seconds : 0;
  return missed > kMostMissed * *load.window_seconds ? "cpulens itself was held up too often to sample it finely." : "";
}

Millicpus NextLimitAfter(Millicpus limit) {
  const Millicpus step = limit < 100 ? 10 : limit < 1000 ? 50 : limit < 4000 ? 100 : 500;
  return (limit / step + 1) * step;
}

// The kernel hands the quota out in slices, so a burst needs a little more than it uses.
double SuggestLimit(const Replay& replay, const Forecast& forecast, int cpuset_cpus) {
  constexpr double kHeadroom = 1.1;
  constexpr double kNegligible = 0.01;
  if (forecast.present_limit_cpus && forecast.throttled_ratio <= kNegligible) return *forecast.present_limit_cpus;
  Millicpus limit = NextLimitAfter(std::llround(1000 * forecast.present_limit_cpus.value_or(0)));
  while (ToCpus(limit) < cpuset_cpus && replay.ThrottledRatioAt(ToCpus(limit) / kHeadroom) >= kNegligible)
    limit = NextLimitAfter(limit);
  return ToCpus(limit);
}

// Round ones. A program that is throttled more than in the sample can need more CPU too, as for a collector that falls
// behind. So a lower limit is shown only if the container would be quiet under it.
std::set<double> LimitsToShow(const Replay& replay, const Forecast& forecast, double least) {
  constexpr std::array kRound = {0.05, 0.1, 0.25, 0.5, 0.75, 1., 1.5, 2., 3., 4., 6., 8., 12., 16., 24., 32., 48., 64.};
  const double present = forecast.present_limit_cpus.value_or(forecast.suggested_limit_cpus);
  std::set<double> shown = {present, forecast.suggested_limit_cpus};
  for (const double cpus : kRound) {
    if (cpus <= least || cpus < present / 4 || cpus >= forecast.suggested_limit_cpus) continue;
    if (cpus > present || replay.ThrottledRatioAt(cpus) < kQuietBelow) shown.insert(cpus);
  }
  return shown;
}

std::string WhyNotAfter(const WhatIf& change, double cpus, double least, const ContainerReport& after) {
  if (!after.HasSameCountsAs(*after.what_if.value().before) || !change.env.empty() || !change.versions.empty() ||
      change.node_cpus)
    return "It would run with other threads or settings than in the sample.";
  return cpus > least ? "" : "It would be at that limit.";
}

}  // namespace

Forecast MakeForecast(const UsageTrace& trace, const std::optional<Load>& load, const ContainerReport& report,
                      const std::optional<WhatIf>& change) {
  const ContainerReport& now = report.what_if ? *report.what_if->before : report;
  if (!load || !now.limits) return {.why_not = "Its cgroup cannot be read."};
  Forecast forecast{.seconds = load->window_seconds.value_or(0), .why_not = WhyNoReplay(trace, *load, now)};
  if (!forecast.holds()) return forecast;

  const Limits& limits = *now.limits;
  const Replay replay(trace.steps,
                      {PeriodSecondsOf(limits), static_cast<double>(now.burst_us) / 1e6, limits.cpuset_cpus});
  const double measured = ShareOfAllPeriods(*load, limits).value_or(0);
  const auto quota = limits.EffectiveQuota();
  if (quota && std::abs(replay.ThrottledRatioAt(quota->cpus()) - measured) > kTolerance) {
    forecast.why_not = "Replayed at its present limit, the sample does not give the throttling that was measured.";
    return forecast;
  }

  const auto point_at = [&](double cpus) {
    return Forecast::Point{cpus, cpus == forecast.present_limit_cpus ? measured : replay.ThrottledRatioAt(cpus)};
  };
  const double least = load->usage_cpus.value_or(0) / kAtLimitFrom;
  if (quota) forecast.present_limit_cpus = quota->cpus();
  forecast.throttled_ratio = measured;
  forecast.suggested_limit_cpus = SuggestLimit(replay, forecast, limits.cpuset_cpus);
  std::set<double> shown = LimitsToShow(replay, forecast, least);
  const auto changed = change && change->limit && report.limits ? report.limits->EffectiveQuota() : std::nullopt;
  if (change && changed) {
    forecast.why_not_changed = WhyNotAfter(*change, changed->cpus(), least, report);
    if (forecast.why_not_changed.empty()) forecast.changed = point_at(*shown.insert(changed->cpus()).first);
  }
  for (const double cpus : shown) forecast.points.push_back(point_at(cpus));
  return forecast;
}

}  // namespace cpulens
