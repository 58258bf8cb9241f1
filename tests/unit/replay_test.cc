// Forecasts, held against a simulation of the kernel's quota.
#include <random>

#include "model/load_state.h"
#include "scenario/forecast.h"
#include "unit/forecasts.h"

namespace cpulens::test {
namespace {

// Every so often, some threads share a piece of work.
struct Bursts {
  int threads = 1;
  double work_ms = 0;
  int every_ms = 0;
};

struct Simulated {
  UsageTrace trace;
  Load load;
  double throttled_ratio = 0;
};

// 30 s, in steps of a millisecond. The bursts come at the same moments under each limit.
Simulated RunBursts(const Bursts& bursts, double limit, double burst = 0) {
  constexpr int kMilliseconds = 30'000;
  std::mt19937 dice(7);  // NOLINT(cert-msc*): a test must repeat.
  Simulated run;
  UsageStep step;
  Throttling total;
  double waiting = 0;
  double pool = 0;
  double held = 0;
  double used = 0;
  for (int now = 1, due = 1; now <= kMilliseconds; ++now) {
    if (now == due) {
      waiting += bursts.work_ms;
      due += static_cast<int>(bursts.every_ms * (70 + dice() % 60) / 100);
    }
    if (now % 100 == 37) {
      step.ends_stall = held > 0;
      step.throttled_seconds = held / 1000;
      total = {total.periods + 1, total.throttled_periods + (held > 0 ? 1 : 0), total.seconds + held / 1000};
      pool = std::min(pool, 100 * burst) + 100 * limit;
      held = 0;
    }
    const double wanted = std::min<double>(waiting, bursts.threads);
    const double served = now < 37 ? wanted : std::min(wanted, pool);
    held += wanted > served ? bursts.threads * (1 - served / wanted) : 0;
    pool = std::max(0.0, pool - served);
    waiting -= served;
    used += served / 1000;
    step.usage_seconds += served / 1000;
    step.seconds += 0.001;
    if (now % 10 == 0) run.trace.steps.push_back(std::exchange(step, {}));
  }
  run.load = MeasureLoad({{.usage_seconds = used, .levels = {{0, total}}}}, kMilliseconds / 1000);
  AssessLoad(PodLimits(limit), run.load);
  run.throttled_ratio = static_cast<double>(total.throttled_periods) * 100 / kMilliseconds;
  return run;
}

ContainerFacts OnALargeNode(double limit) {
  return PodWith("go", "1.24.1", PodLimits(limit, 39, CgroupVersion::kV2, 64));
}

Forecast ForecastOf(const Simulated& run, const ContainerFacts& facts, const std::string& change = "") {
  if (change.empty()) return MakeForecast(run.trace, run.load, WithFixes(facts), std::nullopt);
  return MakeForecast(run.trace, run.load, Supposing(facts, change), ParseWhatIf(change).value());
}

TEST(Forecasts, GiveTheThrottlingAtOtherLimitsAndOneThatEndsIt) {
  const std::vector<std::pair<Bursts, double>> cases = {{{1, 180, 1000}, 0.3}, {{2, 70, 500}, 0.25},
                                                        {{4, 600, 1000}, 1},   {{16, 440, 500}, 2},
                                                        {{64, 900, 700}, 2},   {{3, 40, 150}, 0.35}};
  for (const auto& [bursts, limit] : cases) {
    SCOPED_TRACE(absl::StrCat(bursts.threads, " threads under ", limit));
    const Forecast forecast = ForecastOf(RunBursts(bursts, limit), OnALargeNode(limit));
    ASSERT_EQ(forecast.why_not, "");
    EXPECT_GT(forecast.points.size(), 1U);
    for (const auto& [cpus, ratio] : forecast.points)
      EXPECT_NEAR(ratio, RunBursts(bursts, cpus).throttled_ratio, 0.07) << cpus;
    EXPECT_LT(RunBursts(bursts, forecast.suggested_limit_cpus).throttled_ratio, 0.02);
    EXPECT_GT(RunBursts(bursts, forecast.suggested_limit_cpus * 0.7).throttled_ratio, 0.02);
  }
}

TEST(Forecasts, CountOnACpuBurst) {
  const Bursts bursts{4, 150, 600};
  ContainerFacts facts = OnALargeNode(0.5);
  facts.burst_us = 50'000;
  const Forecast forecast = ForecastOf(RunBursts(bursts, 0.5, 0.5), facts);
  ASSERT_EQ(forecast.why_not, "");
  EXPECT_LT(forecast.suggested_limit_cpus, 1.2);
  EXPECT_EQ(RunBursts(bursts, forecast.suggested_limit_cpus, 0.5).throttled_ratio, 0);
}

TEST(Forecasts, NeverSuggestLessThanThePresentLimit) {
  EXPECT_EQ(ForecastOf(RunBursts({2, 20, 300}, 4), OnALargeNode(4)).suggested_limit_cpus, 4);
}

TEST(Forecasts, GiveNoNumberWhereTheReplayDoesNotHold) {
  const ContainerFacts facts = OnALargeNode(0.25);
  EXPECT_THAT(ForecastOf(RunBursts({2, 200, 500}, 0.25), facts).why_not, HasSubstr("at its limit"));
  EXPECT_THAT(ForecastOf(RunBursts({1, 0.1, 900}, 0.25), facts).why_not, HasSubstr("hardly ran"));
  const Simulated sound = RunBursts({2, 70, 500}, 0.25);
  const auto why_not = [&](const std::function<void(Simulated&)>& spoil) {
    Simulated run = sound;
    spoil(run);
    return ForecastOf(run, facts).why_not;
  };
  EXPECT_THAT(why_not([](Simulated& run) { run.load.by_parent = true; }), HasSubstr("parent's quota"));
  EXPECT_THAT(why_not([](Simulated& run) { run.trace.steps[9].seconds = 4; }), HasSubstr("held up"));
  EXPECT_THAT(why_not([](Simulated& run) { run.load.throttled_periods += 50; }), HasSubstr("was measured"));
  ContainerFacts spinning = facts;
  spinning.spins = {{"libgomp", 1, 100, 50}};
  EXPECT_THAT(ForecastOf(sound, spinning).why_not, HasSubstr("spin"));
}

TEST(Forecasts, AnswerAWhatIfUnlessItsThreadsWouldChange) {
  const Bursts bursts{4, 600, 1000};
  const Simulated run = RunBursts(bursts, 1);
  const Forecast forecast = ForecastOf(run, OnALargeNode(1), "limit=2200m");
  ASSERT_TRUE(forecast.changed);
  EXPECT_NEAR(forecast.changed.value_or(Forecast::Point()).throttled_ratio, RunBursts(bursts, 2.2).throttled_ratio,
              0.07);
  EXPECT_NEAR(ForecastOf(run, OnALargeNode(1), "limit=800m").changed.value_or(Forecast::Point()).throttled_ratio,
              RunBursts(bursts, 0.8).throttled_ratio, 0.07);
  EXPECT_THAT(ForecastOf(run, OnALargeNode(1), "limit=500m").why_not_changed, HasSubstr("at that limit"));
  const Forecast follows = ForecastOf(run, PodWith("jvm", "21.0.9", PodLimits(1)), "limit=3");
  EXPECT_FALSE(follows.changed);
  EXPECT_THAT(follows.why_not_changed, HasSubstr("other threads"));
}

}  // namespace
}  // namespace cpulens::test
