#include "model/load_history.h"

#include <random>

#include "agent/packed_history.h"
#include "model/fields.h"
#include "unit/forecasts.h"
#include "unit/test_clock.h"

namespace cpulens::test {
namespace {

LoadStep StepOf(double from, double to, double usage, std::optional<double> stalled = 0) {
  LoadStep step({At(from), At(to)});
  step.Set(LoadStep::kUsage, usage);
  step.Set(LoadStep::kStalled, stalled);
  return step;
}

double CpuSecondsIn(const LoadHistory& history) {
  return history.Mean().Get(LoadStep::kUsage).value() * history.Mean().seconds();
}

std::string StoredText(const LoadHistory& history) {
  return WriteJson([&](JsonOut out) { Encode(history, out); });
}

LoadHistory StoredAndRead(const LoadHistory& history) {
  LoadHistory again;
  JsonParser().Parse(StoredText(history), {}, [&](const JsonIn& in) { Decode(in, again); });
  return again;
}

TEST(LoadHistories, KeepTheirSumsInFewShortStepsHoweverTheyAreSampled) {
  std::mt19937 random(28);
  for (const int longest : {20, 70, 900}) {
    LoadHistory history;
    PackedHistory packed;
    double cpu_seconds = 0;
    size_t gaps = 0;
    for (int from = 0, to = 0; from < 86400; from = to) {
      to = from + 1 + static_cast<int>(random() % longest);
      if (random() % 200 == 0) {
        ++gaps;
        continue;
      }
      const double usage = static_cast<double>(random() % 400) / 100;
      history.Append(StepOf(from, to, usage));
      packed.Append(StepOf(from, to, usage));
      cpu_seconds += usage * (to - from);
    }
    EXPECT_LE(history.steps().size(), 288 + 16 + gaps);
    absl::Time last = At(0);
    for (const LoadStep& step : history.steps()) {
      EXPECT_LE(step.seconds(), 300);
      EXPECT_GE(step.interval().from, last);
      last = step.interval().to;
    }
    EXPECT_NEAR(CpuSecondsIn(history), cpu_seconds, cpu_seconds * 1e-4);
    EXPECT_NEAR(CpuSecondsIn(StoredAndRead(history)), cpu_seconds, cpu_seconds * 1e-4);
    EXPECT_EQ(StoredAndRead(history).interval(), history.interval());
    for (const absl::Time time : {At(0), At(40000), At(86000)}) {
      history.DropBefore(time);
      packed.DropBefore(time);
      EXPECT_EQ(StoredText(packed.Since()), StoredText(history));
    }
  }
}

TEST(LoadHistories, OfTwoAgentsCountTheTimeThatBothWatchedOnce) {
  LoadHistory old_agent;
  LoadHistory new_agent;
  for (int from = 0; from < 600; from += 60) old_agent.Append(StepOf(from, from + 60, 1));
  for (int from = 450; from < 900; from += 50) new_agent.Append(StepOf(from, from + 50, 1));
  new_agent.Merge(old_agent);
  EXPECT_EQ(new_agent.interval(), (Interval{At(0), At(900)}));
  EXPECT_NEAR(CpuSecondsIn(new_agent), 900, 0.01);
}

TEST(LoadHistories, CutTheirFirstStepAtAWindow) {
  LoadHistory history;
  history.Append(StepOf(0, 300, 2));
  history.Append(StepOf(300, 360, 1));
  EXPECT_NEAR(CpuSecondsIn(history.Since(At(240))), 180, 0.01);
  EXPECT_TRUE(history.Since(At(360)).empty());
}

TEST(LoadHistories, TakeNoRemnantForTheWorstStepAndNoUnknownRateForZero) {
  LoadHistory history;
  history.Append(StepOf(0, 60, 1, 0.4));
  history.Append(StepOf(60, 120, 3, std::nullopt));
  history.Append(StepOf(120, 123, 1, 0.4));
  EXPECT_NEAR(history.Mean().Get(LoadStep::kStalled).value(), 0.4, 1e-6);
  history.Append(StepOf(123, 126, 1, 0.9));
  EXPECT_EQ(history.Worst().interval().from, At(0));
}

TEST(SinceFlag, TakesUpToADay) {
  for (const char* text : {"24h", "1d", "1440m", "23h60m"}) EXPECT_EQ(ParseSince(text).value(), kRetention) << text;
  for (const char* text : {"", "24", "0", "-1h", "25h", "2d", "inf", "yesterday"})
    EXPECT_THAT(std::string(ParseSince(text).status().message()), HasSubstr("1s to 24h")) << text;
}

}  // namespace
}  // namespace cpulens::test
