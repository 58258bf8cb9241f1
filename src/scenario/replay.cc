#include "scenario/replay.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace cpulens {
namespace {

constexpr size_t kPhases = 10;  // The parts of a period. The kernel's timer can begin at any of them.

bool IsIdleStep(const UsageStep& step) { return step.usage_seconds < 0.1 * step.seconds; }

// How long each step would have taken without its stalls. The kernel counts a stall as it ends, so the idle steps
// before that were stalled. In the two steps around them, it ran for a part of the time, on as many CPUs as then
// waited.
std::vector<double> UnstalledSeconds(const std::vector<UsageStep>& steps, const Replay::Kernel& kernel) {
  std::vector<double> seconds;
  seconds.reserve(steps.size());
  for (const UsageStep& step : steps) seconds.push_back(step.seconds);
  for (size_t end = 0; end < steps.size(); ++end) {
    if (!steps[end].ends_stall) continue;
    size_t first = end;
    double stalled = 0;
    for (; first > 0 && IsIdleStep(steps[first - 1]) && stalled < kernel.period_seconds; --first)
      stalled += steps[first - 1].seconds;
    const double parallelism =
        std::clamp<double>(std::round(steps[end].throttled_seconds / (stalled + steps[end].seconds)), 1, kernel.cpus);
    for (size_t i = first - std::min<size_t>(first, 1); i <= end; ++i)
      seconds[i] = std::min(seconds[i], steps[i].usage_seconds / parallelism);
  }
  return seconds;
}

}  // namespace

// Work that follows a stall moves up to where that began, until the container has caught up and is idle.
Replay::Replay(const std::vector<UsageStep>& steps, const Kernel& kernel) : kernel_(kernel) {
  for (const UsageStep& step : steps) seconds_ += step.seconds;
  const double part = kernel.period_seconds / kPhases;
  work_until_.resize(static_cast<size_t>(seconds_ / part) + 2);
  const std::vector<double> unstalled = UnstalledSeconds(steps, kernel);
  double measured = 0;
  double time = 0;
  for (size_t i = 0; i < steps.size(); ++i) {
    if (unstalled[i] == steps[i].seconds && IsIdleStep(steps[i])) time = measured;
    measured += steps[i].seconds;
    const double from = time / part;
    time += unstalled[i];
    const double to = std::max(time / part, from + 1e-6);
    for (auto bin = static_cast<size_t>(from); static_cast<double>(bin) < to && bin < work_until_.size(); ++bin) {
      const auto start = static_cast<double>(bin);
      work_until_[bin] += steps[i].usage_seconds * (std::min(to, start + 1) - std::max(from, start)) / (to - from);
    }
  }
  std::partial_sum(work_until_.begin(), work_until_.end(), work_until_.begin());
}

double Replay::ThrottledRatioAt(double limit_cpus) const {
  // Usage is counted at ticks, often of 4 ms, so one busy thread can seem to use 104 ms in a period of 100.
  constexpr double kTickNoise = 0.04;
  if (limit_cpus >= kernel_.cpus) return 0;
  const double quota = limit_cpus * kernel_.period_seconds;
  int throttled = 0;
  for (size_t phase = 0; phase < kPhases; ++phase) {
    double saved = 0;  // Negative for work that waits.
    double taken = 0;
    for (size_t bin = phase; bin < work_until_.size(); bin += kPhases) {
      saved = std::min(saved, kernel_.burst_seconds) + quota - (work_until_[bin] - taken);
      taken = work_until_[bin];
      throttled += saved < -kTickNoise * quota ? 1 : 0;
    }
  }
  return std::min(1.0, throttled * kernel_.period_seconds / (kPhases * seconds_));
}

}  // namespace cpulens
