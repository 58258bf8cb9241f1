// What follows where a count was read off the process.
#include "diagnosis/diagnose.h"
#include "formats/fix_text.h"
#include "runtimes/kinds.h"
#include "unit/forecasts.h"

namespace cpulens::test {
namespace {

// On a node of 8 CPUs.
ContainerFacts Seen(const std::string& words, double quota, Observation observed) {
  ContainerFacts facts = PodWith("", "", PodLimits(quota));
  facts.runtimes[0].detected.runtime = Foretell(words).runtimes.at(0).runtime;
  facts.runtimes[0].detected.observed = observed;
  return facts;
}

void WatchedStart(const Limits& limits, ContainerFacts& facts) {
  const DetectedRuntime& detected = facts.runtimes[0].detected;
  facts.history.starts = {{detected.runtime.name, detected.process, absl::UnixEpoch(), true, limits}};
}

// It links automaxprocs, and may or may not call it.
ContainerFacts LinksAutomaxprocs(double quota, Observation observed) {
  ContainerFacts facts = Seen("go@1.24.1 build=automaxprocs=1.6.0", quota, observed);
  facts.runtimes[0].detected.runtime.details = DetailsOf("go", R"({"automaxprocs_linked": true})");
  return facts;
}

TEST(ObservedCount, StandsBesideThePredictionAndDecides) {
  const ContainerReport report = Diagnose(Seen("go@1.19.8", 2, {1}));
  const RuntimeReport& go = report.runtimes[0];
  EXPECT_EQ(go.by_rule.cpus, 8);
  EXPECT_EQ(go.cpus(), 1);
  EXPECT_EQ(go.Counts().at(0).cpus, 1);
  EXPECT_EQ(go.cpus_at_start, 1);
  EXPECT_EQ(go.fresh_cpus, 1);
  EXPECT_THAT(go.Reason(), HasSubstr("It runs with 1, which the program chose for itself. The rule gives 8."));
  EXPECT_THAT(report.findings, IsEmpty());
}

TEST(ObservedCount, OfTheProgramsOwnChoosingIsNoChangeAndItsFixSaysSo) {
  ContainerFacts facts = Seen("go@1.26.0", 2, {8});
  WatchedStart(PodLimits(2), facts);
  const ContainerReport report = WithFixes(facts);
  ASSERT_THAT(KindsOf(report.findings), ElementsAre("exceeds_limit!"));
  EXPECT_THAT(report.findings[0].fix.Patchable(), IsEmpty());
  EXPECT_THAT(FixText(report.findings[0].fix), HasSubstr("chose its count for itself, so a variable may not help"));
  EXPECT_THAT(FixText(WithFixes(Seen("go@1.24.1 limit=2", 2, {8})).findings.at(0).fix), Not(HasSubstr("may not help")));
}

TEST(ObservedCount, ThatAWiderCpusetMayHaveGivenSaysNothingOfARestart) {
  ContainerFacts facts = Seen("go@1.24.1", 0, {8});
  facts.runtimes[0].settings.limits = PodLimits(0, 39, CgroupVersion::kV2, 7);
  const RuntimeReport go = Diagnose(facts).runtimes[0];
  EXPECT_EQ(go.origin, Origin::kProgramOrEarlierLimits);
  EXPECT_EQ(go.fresh_cpus, std::nullopt);
}

TEST(ObservedCount, OfARayWhoseCommandIsKnownComesFromEarlierLimits) {
  ContainerFacts facts = Seen("ray@2.54.0", 6, {1, 1});
  EXPECT_EQ(Diagnose(facts).runtimes[0].fresh_cpus, std::nullopt);
  facts.runtimes[0].detected.runtime.details = DetailsOf("ray", R"({"start_command_seen": true})");
  const ContainerReport report = Diagnose(facts);
  EXPECT_EQ(report.runtimes[0].cpus(), 1);
  EXPECT_EQ(report.runtimes[0].fresh_cpus, 6);
  EXPECT_THAT(KindsOf(report.findings), ElementsAre("undersized!", "changed_since_start!"));
}

TEST(LinkedAutomaxprocs, LeavesTheCountUnknownUntilItIsObserved) {
  EXPECT_EQ(Diagnose(LinksAutomaxprocs(2, {})).runtimes[0].cpus(), std::nullopt);
  EXPECT_THAT(Diagnose(LinksAutomaxprocs(2, {2})).findings, IsEmpty());
  const ContainerReport not_called = WithFixes(LinksAutomaxprocs(2, {8}));
  EXPECT_EQ(not_called.runtimes[0].by_rule.cpus, std::nullopt);
  ASSERT_THAT(KindsOf(not_called.findings), ElementsAre("exceeds_limit!"));
  EXPECT_THAT(FixText(not_called.findings[0].fix), Not(HasSubstr("may not help")));
  EXPECT_EQ(Diagnose(LinksAutomaxprocs(2, {5})).runtimes[0].origin, Origin::kProgramOrEarlierLimits);
}

TEST(LinkedAutomaxprocs, ThatWasSeenToRunFollowsAResizeAndAWhatIf) {
  ContainerFacts resized = LinksAutomaxprocs(3, {1});
  WatchedStart(PodLimits(1), resized);
  EXPECT_THAT(KindsOf(Diagnose(resized).findings), testing::Contains("changed_since_start!"));
  const auto with_limit_of_4 = [](const ContainerFacts& facts) {
    return Supposing(facts, "limit=4").runtimes[0].cpus();
  };
  EXPECT_EQ(with_limit_of_4(LinksAutomaxprocs(2, {2})), 4);
  EXPECT_EQ(with_limit_of_4(LinksAutomaxprocs(2, {8})), 8);
  EXPECT_EQ(with_limit_of_4(Seen("go@1.26.0", 2, {1})), 1);
}

TEST(ObservedStart, OfAJvmBeatsTheAssumptionAndIsNotItsCountNow) {
  const ContainerReport report = Diagnose(Seen("jvm@21.0.2", 2, {std::nullopt, 8}));
  const RuntimeReport& jvm = report.runtimes[0];
  EXPECT_EQ(jvm.cpus(), 2);
  EXPECT_EQ(jvm.cpus_at_start, 8);
  EXPECT_TRUE(jvm.start_observed());
  EXPECT_THAT(KindsOf(report.findings), ElementsAre("changed_since_start!"));
}

TEST(ObservedStart, IsJudgedWhereTheRuleGivesNoCount) {
  ContainerFacts facts = Seen("jvm@21.0.2", 2, {std::nullopt, 8});
  facts.runtimes[0].detected.runtime.overrides_unknown = true;
  EXPECT_THAT(KindsOf(Diagnose(facts).findings), ElementsAre("exceeds_limit!"));
}

TEST(OwnView, AListOfCpusThatIsMountedOverChangesWhatReadsIt) {
  const auto counts = [](const char* words, double quota, ListCover cover) {
    Settings settings{PodLimits(quota, 39, CgroupVersion::kV2, 6)};
    settings.view.online_list = settings.view.proc_stat = cover;
    std::vector<std::optional<int>> all;
    for (const Count& count : Predict(Foretell(words).runtimes[0].runtime, settings).counts) all.push_back(count.cpus);
    return all;
  };
  EXPECT_THAT(counts("python@3.13.1", 2, {3}), ElementsAre(6, 3, 6));
  EXPECT_THAT(counts("node@24.16.0", 2, {3}), ElementsAre(2, 3));
  EXPECT_THAT(counts("go@1.24.1", 2, {3}), ElementsAre(6, 6));
  EXPECT_EQ(counts("erlang@22.3.4", 2, {3}).at(0), 3);
  EXPECT_THAT(counts("nginx@1.27.3", 2, {}), ElementsAre(std::nullopt));
  EXPECT_THAT(counts("nginx@1.27.3", 0, {.by_lxcfs = true}), ElementsAre(6));
  EXPECT_THAT(counts("nginx@1.27.3", 2, {.by_lxcfs = true}), ElementsAre(std::nullopt));
  EXPECT_EQ(counts("erlang@27.3.4", 2, {.by_lxcfs = true}).at(0), 2);
}

}  // namespace
}  // namespace cpulens::test
