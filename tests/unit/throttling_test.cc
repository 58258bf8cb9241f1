// A container's state, its stalls and its harm, and the findings and the advice that follow from them.
#include "agent/load_meter.h"
#include "formats/fix_text.h"
#include "model/harm.h"
#include "model/load_state.h"
#include "unit/forecasts.h"

namespace cpulens::test {
namespace {

// Of 100 s, and so of 1,000 periods.
Load LoadUnder(const Limits& limits, double usage, Throttling throttling) {
  Load load = MeasureLoad({{.usage_seconds = 100 * usage, .levels = {{0, throttling}}}}, 100);
  AssessLoad(limits, load);
  return load;
}

TEST(LoadStates, GoByAllPeriodsAndByTheUsage) {
  const Limits limits = PodLimits(2);
  EXPECT_EQ(LoadUnder(limits, 1.9, {1000, 49, 5}).state, LoadState::kQuiet);
  EXPECT_EQ(LoadUnder(limits, 0.01, {40, 40, 5}).state, LoadState::kQuiet) << "a sidecar that hardly runs";
  EXPECT_EQ(LoadUnder(limits, 1.79, {1000, 50, 5}).state, LoadState::kBursts);
  EXPECT_EQ(LoadUnder(limits, 1.8, {1000, 50, 5}).state, LoadState::kAtLimit);
  EXPECT_EQ(LoadUnder(PodLimits(0), 7, {}).state, std::nullopt);
  EXPECT_EQ(LoadUnder(PodLimits(0), 7, {}).stalled_ratio, std::nullopt);

  Limits slow = limits;
  slow.quotas[0] = Quota{2'000'000, 1'000'000};
  EXPECT_EQ(LoadUnder(slow, 1, {100, 6, 5}).state, LoadState::kBursts) << "6 of 100 periods";
}

TEST(LoadStates, AreUnknownWhereTheTimeOrTheUsageIs) {
  const auto state_of = [](LoadSample sample, std::optional<double> age) {
    Load load = MeasureLoad({std::move(sample)}, age);
    AssessLoad(PodLimits(2), load);
    return load.state;
  };
  EXPECT_EQ(state_of({.usage_seconds = 9, .levels = {{0, {100, 90, 9}}}}, std::nullopt), std::nullopt);
  EXPECT_EQ(state_of({.levels = {{0, {100, 90, 9}}}}, 10), std::nullopt);
  EXPECT_EQ(state_of({.levels = {{0, {100, 0, 0}}}}, std::nullopt), LoadState::kQuiet);
  EXPECT_EQ(state_of({.usage_seconds = 9, .levels = {{0}}, .local_seconds = 7}, 10), std::nullopt) << "unseen parent";
  EXPECT_EQ(state_of({.usage_seconds = 1, .levels = {{0}}, .local_seconds = 0.02}, 10), LoadState::kQuiet);
}

// That many CPUs use up a quota of 2 in 2/N of each period, and wait for the rest.
TEST(Stalls, AreTimeOnTheClockHoweverManyCpusWait) {
  for (const int cpus : {4, 16, 64}) {
    const Load load = LoadUnder(PodLimits(2, 39, CgroupVersion::kV2, cpus), 2, {1000, 1000, 100.0 * (cpus - 2)});
    EXPECT_NEAR(load.stalled_ratio.value_or(0), 1 - 2.0 / cpus, 1e-9) << cpus;
  }
  EXPECT_NEAR(LoadUnder(PodLimits(0.25), 0.1, {1000, 300, 10}).stalled_ratio.value_or(0), 0.1, 1e-9)
      << "one thread cannot have stood still for longer than it was throttled";
}

TEST(Stalls, AreSummedSoThatAResizeOrANewAgentLosesNone) {
  const auto reading = [](double taken, Throttling throttling) {
    return LoadSample{.taken = taken, .usage_seconds = taken, .levels = {{0, throttling}}};
  };
  const Counters own{0, 0, 0, 0};
  LoadMeter meter;
  meter.Note(reading(10, {100, 100, 30}), 10, PodLimits(1));
  EXPECT_EQ(meter.Complete(own, PodLimits(1)).stalled_seconds, 7.5);
  meter.Note(reading(20, {200, 200, 50}), 20, PodLimits(2));
  EXPECT_EQ(meter.Complete(own, PodLimits(2)).stalled_seconds, 12.5);
  EXPECT_EQ(meter.Complete(own, PodLimits(0)).stalled_seconds, std::nullopt);

  LoadMeter next;
  next.Note(reading(30, {300, 200, 50}), std::nullopt, PodLimits(2));
  next.Restore(meter.Stored(), PodLimits(2));
  EXPECT_EQ(next.Complete(own, PodLimits(2)).stalled_seconds, 12.5);
}

ContainerFacts GoIn(LoadState state, const std::string& version, double limit = 2) {
  ContainerFacts facts = PodWith("go", version, PodLimits(limit));
  facts.constraint = Constraint{state};
  return facts;
}

std::string AdviceFor(const ContainerFacts& facts) {
  const Finding finding = WithFixes(facts).findings.at(0);
  return finding.why + " " + FixText(finding.fix);
}

TEST(ThrottledByLimit, HoldsWhereNoCountIsToBlame) {
  EXPECT_THAT(KindsOf(WithFixes(GoIn(LoadState::kQuiet, "1.25.1")).findings), IsEmpty());
  for (const LoadState state : {LoadState::kBursts, LoadState::kAtLimit}) {
    EXPECT_THAT(KindsOf(WithFixes(GoIn(state, "1.25.1")).findings), ElementsAre("throttled_by_limit"));
    EXPECT_THAT(KindsOf(WithFixes(GoIn(state, "1.24.1")).findings), ElementsAre("exceeds_limit!"));
  }
  ContainerFacts python = PodWith("python", "3.12.1", PodLimits(0.5));
  python.constraint = Constraint{LoadState::kAtLimit};
  const ContainerReport report = WithFixes(python);
  ASSERT_THAT(KindsOf(report.findings), ElementsAre("exceeds_limit", "throttled_by_limit")) << "no pool uses its count";
  EXPECT_THAT(FixText(report.findings[0].fix), Not(HasSubstr("Fix the count first")));
  EXPECT_THAT(report.findings[1].why, HasSubstr("No count or pool is known to be the cause."));
}

TEST(ThrottledByLimit, HasEachStatesOwnAdvice) {
  EXPECT_THAT(AdviceFor(GoIn(LoadState::kAtLimit, "1.25.1")), HasSubstr("Its count is fine. Raise its CPU limit"));
  ContainerFacts facts = GoIn(LoadState::kBursts, "1.25.1");
  EXPECT_THAT(AdviceFor(facts), HasSubstr("--sample"));
  facts.burst_us = 50'000;
  EXPECT_THAT(AdviceFor(facts), HasSubstr("Its CPU burst is not enough"));
  facts.constraint = Constraint{LoadState::kBursts, true};
  EXPECT_THAT(AdviceFor(facts), HasSubstr("Raise the limit of its pod"));
  EXPECT_THAT(AdviceFor(GoIn(LoadState::kBursts, "1.25.1", 8)), HasSubstr("Remove the quota"));
}

TEST(AFixOfTheCount, SaysWhatToExpectInEachState) {
  EXPECT_THAT(AdviceFor(GoIn(LoadState::kQuiet, "1.24.1")), HasSubstr("can slow its bursts"));
  EXPECT_THAT(AdviceFor(GoIn(LoadState::kBursts, "1.24.1")), HasSubstr("may get no faster"));
  EXPECT_THAT(AdviceFor(GoIn(LoadState::kAtLimit, "1.24.1")),
              HasSubstr("Fix the count first; if its usage stays at the limit, raise the limit."));
}

TEST(WhatIf, ClaimsNoMoreOfTheThrottlingThanIsKnown) {
  const auto outcome = [](const std::string& version, const std::string& change) {
    const WhatIfResult result = Supposing(GoIn(LoadState::kAtLimit, version, 1), change).what_if.value();
    return std::tuple(KindsOf(result.added), KindsOf(result.removed), result.may_stay_throttled);
  };
  EXPECT_THAT(outcome("1.25.1", "request=500m"), testing::FieldsAre(IsEmpty(), IsEmpty(), false));
  EXPECT_THAT(outcome("1.25.1", "limit=2"), testing::FieldsAre(IsEmpty(), IsEmpty(), true));
  EXPECT_THAT(outcome("1.25.1", "limit=none"), testing::FieldsAre(IsEmpty(), ElementsAre("throttled_by_limit"), false));
  EXPECT_THAT(outcome("1.24.1", "env=GOMAXPROCS=1"),
              testing::FieldsAre(IsEmpty(), ElementsAre("exceeds_limit!"), true));
}

ContainerFacts Spinning(Spin spin, double limit = 2) {
  ContainerFacts facts = PodWith("openmp", "", PodLimits(limit, 39, CgroupVersion::kV2, 2));
  facts.spins = {std::move(spin)};
  return facts;
}

TEST(PoolSpins, SaysWhatItSavesAndNamesEachLibrarysSetting) {
  ContainerFacts facts = Spinning({"libgomp", 1, 450, 80});
  facts.constraint = Constraint{LoadState::kAtLimit};
  const ContainerReport report = WithFixes(facts);
  ASSERT_THAT(KindsOf(report.findings), ElementsAre("pool_spins!"));
  EXPECT_THAT(report.findings[0].why, HasSubstr("save at least 0.45 CPUs, which is 80%"));
  const auto summary = [](Spin spin) { return FixSummary(WithFixes(Spinning(std::move(spin))).findings.at(0).fix); };
  EXPECT_EQ(summary({"libgomp", 1, 450, 80}), "set OMP_WAIT_POLICY=passive");
  EXPECT_EQ(summary({"libgomp", 1, 450, 80, false, true}), "set OMP_WAIT_POLICY=passive; set GOMP_SPINCOUNT=0");
  EXPECT_EQ(summary({"libomp", 1, 450, 80, false, true}), "set OMP_WAIT_POLICY=passive; set KMP_BLOCKTIME=0");
  EXPECT_EQ(summary({"openblas", 1, 450, 80}), "set OPENBLAS_THREAD_TIMEOUT=4");
}

TEST(PoolSpins, LeavesOutATrifle) {
  EXPECT_THAT(WithFixes(Spinning({"libgomp", 1, 40, 80})).findings, IsEmpty());
  EXPECT_THAT(KindsOf(WithFixes(Spinning({"libgomp", 1, 40, 80}, 0.05)).findings), ElementsAre("pool_spins!"));
  EXPECT_THAT(WithFixes(Spinning({"of-a-later-release", 1, 450, 80})).findings, IsEmpty());
}

TEST(PoolSpins, GoesOnlyWithAChangeThatEndsIt) {
  const auto goes = [](bool overridden, const std::string& change) {
    return !Supposing(Spinning({"libgomp", 1, 450, 80, false, overridden}), change).what_if.value().removed.empty();
  };
  EXPECT_TRUE(goes(false, "env=OMP_WAIT_POLICY=PASSIVE"));
  EXPECT_TRUE(goes(false, "env=OMP_NUM_THREADS=1"));
  EXPECT_FALSE(goes(true, "env=OMP_WAIT_POLICY=passive"));
  EXPECT_FALSE(goes(false, "env=OMP_WAIT_POLICY=active"));
  EXPECT_FALSE(goes(false, "limit=4"));
}

TEST(Harm, IsChargedOnlyToWhatCanCauseItAndNeverExceedsTheLimit) {
  const auto harm = [](const ContainerFacts& facts) {
    return HarmOf(WithFixes(facts), Load{.usage_cpus = 1, .stalled_ratio = 0.75}).cpus;
  };
  EXPECT_EQ(harm(GoIn(LoadState::kAtLimit, "1.24.1")), 1.5);
  EXPECT_EQ(harm(GoIn(LoadState::kAtLimit, "1.25.1")), 1.5);
  EXPECT_EQ(harm(Spinning({"libgomp", 1, 250, 20})), 1.75);
  EXPECT_EQ(harm(Spinning({"libgomp", 1, 1500, 80})), 2);

  ContainerFacts ray = PodWith("ray", "2.52.1", PodLimits(1));
  ray.runtimes[0].detected.runtime.resources = {{"gpu_slot", 1}};
  ray.runtimes[0].detected.observed.cpus = 1;
  ray.constraint = Constraint{LoadState::kAtLimit};
  ASSERT_THAT(KindsOf(WithFixes(ray).findings), ElementsAre("ray_single_task!", "throttled_by_limit"));
  EXPECT_EQ(harm(ray), 0);
}

}  // namespace
}  // namespace cpulens::test
