#include <absl/strings/match.h>
#include <absl/strings/strip.h>

#include <regex>

#include "diagnosis/diagnose.h"
#include "findings/rules.h"
#include "runtimes/java/hotspot.h"
#include "support/files.h"
#include "unit/forecasts.h"

namespace cpulens::test {
namespace {

std::set<std::string> KindsThat(const std::function<bool(const FindingRule&)>& holds) {
  std::set<std::string> names;
  for (const FindingRule* rule : AllRules()) {
    if (holds(*rule)) names.insert(rule->kind.name);
  }
  return names;
}

// Each list of kinds that a label matcher or a label of one of the chart's files has.
std::vector<std::set<std::string>> KindsInChartFile(const std::string& name) {
  const std::string text = ReadFile(DataPath("../../deploy/helm/cpulens/files/" + name));
  const std::regex kinds(R"re((cpulens_node_cpus\{[^}]*)?\bkind(=~?\\?"|!~?=?\\?"|: )([a-z_|]+))re");
  std::vector<std::set<std::string>> lists;
  for (std::sregex_iterator match(text.begin(), text.end(), kinds); match != std::sregex_iterator(); ++match) {
    if (!(*match)[1].matched) lists.push_back(absl::StrSplit(match->str(3), '|'));
  }
  return lists;
}

TEST(FindingRules, EachHasOneFunctionAndARowInTheDocs) {
  const std::string page = ReadFile(DataPath("../../docs/reference/findings.md"));
  std::set<std::string> documented;
  for (string_view line : absl::StrSplit(string_view(page).substr(0, page.find("\n## ")), '\n')) {
    if (absl::ConsumePrefix(&line, "| `")) documented.emplace(TakeUntil(line, '`'));
  }
  EXPECT_EQ(documented.size(), AllRules().size());
  EXPECT_EQ(documented, KindsThat([](const FindingRule& rule) {
              const std::array given = {rule.of_spec != nullptr, rule.of_runtime != nullptr,
                                        rule.of_container != nullptr, rule.of_node != nullptr};
              return absl::c_count(given, true) == 1;
            }));
}

TEST(FindingRules, ThoseOfAContainerCanBeIgnored) {
  EXPECT_THAT(
      KnownNames().finding_kinds,
      ::testing::UnorderedElementsAreArray(KindsThat([](const FindingRule& rule) { return rule.of_node == nullptr; })));
}

TEST(FindingRules, AreThoseThatTheAlertsAndTheDashboardName) {
  const auto with = [](Miscount miscount) {
    return KindsThat([&](const FindingRule& rule) { return rule.kind.miscount == miscount; });
  };
  const auto all = KindsThat([](const FindingRule&) { return true; });
  const auto alerts = KindsInChartFile("alerts.yaml");
  const auto dashboard = KindsInChartFile("dashboard.json");
  EXPECT_THAT(alerts, ::testing::Each(::testing::IsSubsetOf(all)));
  EXPECT_THAT(dashboard, ::testing::Each(::testing::IsSubsetOf(all)));
  EXPECT_THAT(alerts, ::testing::Contains(with(Miscount::kTooMany)));
}

TEST(Findings, HoldAndTheirNearMissesDoNot) {
  const std::vector<std::pair<std::string, std::vector<std::string>>> rows = {
      {"jvm@11.0.15 cgroup=v1 node_cpus=36 request=1000m", {"shares_read_as_unset!", "whole_node"}},
      {"jvm@11.0.15 cgroup=v1 node_cpus=36 request=2000m", {"sized_by_request"}},
      {"jvm@11.0.15 cgroup=v1 request=1 limit=1", {}},
      {"jvm@11.0.15 cgroup=v1 request=1 cpuset=3", {}},
      {"jvm@17.0.3 request=1 formula=quadratic", {"shares_read_as_unset!", "whole_node"}},
      {"jvm@17.0.3 request=2550m", {"shares_read_as_unset!", "whole_node"}},
      {"jvm@21.0.2 request=4", {"whole_node"}},
      {"jvm@21.0.2 request=4001m", {}},
      {"jvm@21.0.2 limit=2 arg=-XX:ActiveProcessorCount=4", {"exceeds_limit!"}},
      {"jvm@21.0.2 limit=2 arg=-XX:ActiveProcessorCount=3", {}},
      {"jvm@21.0.2 limit=1 arg=-XX:ActiveProcessorCount=2", {}},
      {"jvm@21.0.2 limit=8 arg=-XX:ActiveProcessorCount=1", {"pinned_below_limit"}},
      {"jvm@21.0.2 limit=2 arg=-XX:ActiveProcessorCount=1", {}},
      {"erlang@22.3 cgroup=v1 limit=4 arg=+S arg=1:1", {"pinned_below_limit"}},
      {"erlang@26.2.5 limit=8 arg=+stbt arg=db", {"bound_to_first_cpus"}},
      {"erlang@26.2.5 limit=8 arg=+sbt arg=db env=ERL_FLAGS=+stbtu", {}},
      {"erlang@26.2.5 limit=4 cpuset=0-3 arg=+stbt arg=db", {}},
      {"jvm@21.0.2 request=1 parent_quota_us=200000", {"exceeds_limit!"}},
      {"jvm@21.0.2 limit=64", {}},
      {"jvm@21.0.2 limit=4 affinity=0", {"undersized!"}},
      {"jvm@10.0.2 cgroup=v1 request=100m limit=4", {"undersized!", "sized_by_request"}},
      {"go@1.25.1 limit=100m", {}},
      {"go@1.25.1 cgroup=v1 limit=2", {"exceeds_limit!"}},
      {"erlang@27.3.4 limit=1990m", {}},
      {"python@3.12.1 limit=1", {"exceeds_limit"}},
      {"node@22.12.0 request=100m limit=4", {"undersized", "sized_by_request"}},
      {"nginx@1.27.3 limit=1", {"exceeds_limit!"}},
      {"haproxy@2.6.12 limit=2", {"exceeds_limit!"}},
      {"envoy@1.36.2 limit=2", {"exceeds_limit!"}},
      {"envoy@1.36.2 limit=2 arg=--concurrency arg=2", {}},
      {"envoy@1.36.2 limit=2 arg=--cpuset-threads", {"exceeds_limit!"}},
      {"envoy@1.37.0 limit=2", {"exceeds_limit!"}},
      {"envoy@1.37.0 limit=2 arg=--cpuset-threads", {}},
      {"envoy@1.40.0 limit=2500m", {}},
      {"envoy@1.40.0 limit=2 env=ENVOY_CGROUP_CPU_DETECTION=False", {"exceeds_limit!"}},
      {"ray@2.54.0 limit=500m", {"undersized!"}},
      {"ray@2.54.0 limit=2 arg=--num-cpus=0", {}},
      {"ray@2.54.0 limit=500m arg=--head", {}}};
  for (const auto& [words, kinds] : rows) EXPECT_EQ(KindsOf(Foretell(words).findings), kinds) << words;
}

TEST(Findings, NameTheCause) {
  const std::map<std::string, std::string> rows = {
      {"jvm@11.0.15 limit=2", "does not know cgroup v2"},
      {"jvm@17.0.3 limit=2 missing=cpuset", "no enabled cpuset row"},
      {"dotnet@8.0.15 request=1 parent_quota_us=200000", "parent cgroup"},
      {"go@1.25.1 limit=2 build=go.mod=1.24", "go.mod says less than 1.25"},
      {"go@1.24.1 limit=2 env=GOMAXPROCS=8", "GOMAXPROCS in the environment"}};
  for (const auto& [words, cause] : rows) EXPECT_THAT(Foretell(words).findings.at(0).why, HasSubstr(cause)) << words;
}

TEST(Findings, DefaultSharesOutsideKubernetesAreNoWarning) {
  ContainerFacts facts = PodWith("jvm", "11.0.15", PodLimits(0, 1024, CgroupVersion::kV1));
  facts.qos.reset();
  EXPECT_THAT(KindsOf(Diagnose(facts).findings), ElementsAre("shares_read_as_unset!", "whole_node"));
  facts.identity = {};
  EXPECT_THAT(KindsOf(Diagnose(facts).findings), ElementsAre("shares_read_as_unset"));
}

TEST(Findings, ARuntimeInASubCgroupIsHeldToThatOnesQuota) {
  for (const auto& [version, kinds] :
       std::map<std::string, std::vector<std::string>>{{"1.26.0", {}}, {"1.24.0", {"exceeds_limit!"}}}) {
    ContainerFacts facts = PodWith("go", version, PodLimits(8));
    Limits& inner = facts.runtimes[0].settings.limits;
    inner.quotas.insert(inner.quotas.begin(), Quota{200000, 100000});
    inner.own_levels = 2;
    EXPECT_EQ(KindsOf(Diagnose(facts).findings), kinds);
  }
}

TEST(Findings, AWeightIsNeverTakenForARequest) {
  const ContainerReport report = Diagnose(PodWith("jvm", "21.0.2", PodLimits(0, 4)));
  EXPECT_EQ(report.request, std::nullopt);
  EXPECT_THAT(report.findings, IsEmpty());
}

ContainerReport AfterResize(const char* runtime, const char* version, double from, double to) {
  ContainerFacts facts = PodWith(runtime, version, PodLimits(to));
  const absl::Time start = absl::FromUnixSeconds(1767607200);
  facts.history.timeline = {{start, PodLimits(from), true}, {start + absl::Minutes(5), PodLimits(to), true}};
  facts.history.starts = {{runtime, facts.runtimes[0].detected.process, start, true, PodLimits(from)}};
  return Diagnose(facts);
}

TEST(ChangedSinceStart, HasBothNumbersAndTheTime) {
  const ContainerReport report = AfterResize("jvm", "21.0.2", 2, 4);
  ASSERT_THAT(KindsOf(report.findings), ElementsAre("changed_since_start!"));
  EXPECT_THAT(report.findings[0].why,
              HasSubstr("started with 2 CPUs and counts 4 now. The change came at 2026-01-05T10:05:00.000Z"));
}

TEST(ChangedSinceStart, WarnsFromTwofoldUnlessTheRuntimeResizesItself) {
  EXPECT_THAT(KindsOf(AfterResize("jvm", "21.0.2", 3, 4).findings), ElementsAre("changed_since_start"));
  EXPECT_THAT(KindsOf(AfterResize("go", "1.26.0", 2, 8).findings), ElementsAre("changed_since_start"));
  EXPECT_THAT(AfterResize("jvm", "21.0.2", 1.5, 2).findings, IsEmpty());
  const ContainerReport dotnet = AfterResize("dotnet", "8.0.15", 8, 2);
  EXPECT_EQ(dotnet.runtimes[0].cpus(), 8);
  EXPECT_THAT(KindsOf(dotnet.findings), ElementsAre("exceeds_limit!", "changed_since_start!"));
}

TEST(ChangedSinceStart, CompilerThreadsContradictAnAssumption) {
  ContainerFacts facts = PodWith("jvm", "21.0.2", PodLimits(2));
  facts.runtimes[0].detected.runtime.details = Details::Of(HotspotDetails{.compiler_threads = 3});
  const ContainerReport report = Diagnose(facts);
  EXPECT_EQ(report.runtimes[0].cpus_at_start, std::nullopt);
  EXPECT_EQ(report.runtimes[0].start_range, (CpuRange{4, 7}));
  ASSERT_THAT(KindsOf(report.findings), ElementsAre("changed_since_start!"));
  EXPECT_THAT(report.findings[0].why, HasSubstr("contradicts the 2"));
}

}  // namespace
}  // namespace cpulens::test
