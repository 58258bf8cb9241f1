#include "formats/fix_text.h"
#include "unit/forecasts.h"

namespace cpulens::test {
namespace {

using enum Platform::Kind;

Finding FindingAt(const Platform& platform, const std::string& runtime, const std::string& version,
                  const Limits& limits) {
  ContainerFacts facts = PodWith(runtime, version, limits);
  facts.identity = {.container = "abc"};
  facts.qos.reset();
  facts.platform = platform;
  return WithFixes(facts).findings.at(0);
}

TEST(FixesOutsideAPod, AreWordedForWhereItRuns) {
  const std::vector<std::pair<Platform, std::string>> rows = {
      {{kService, "a.service"},
       "Add to a drop-in (systemctl edit a.service):\n  [Service]\n  Environment=\"GOMAXPROCS=2\"\n"
       "Then run:\n  systemctl restart a.service\nOr set its limit to 8 CPUs:\n  CPUQuota=800%"},
      {{kService, "a;b.service", 1000}, "(as uid 1000: systemctl --user edit 'a;b.service')"},
      {{kDocker, "web"}, "adding to docker run:\n  -e GOMAXPROCS=2\nOr set its limit to 8 CPUs:\n  --cpus 8"},
      {{kPodman}, "adding to podman run:\n  -e GOMAXPROCS=2\nOr set its limit to 8 CPUs:\n  --cpus 8"},
      {{kNomad, "web"}, "Add to the task's env block:\n  GOMAXPROCS = \"2\"\nOr set its limit to 8 CPUs."},
      {{kLxc, "web"}, "Start it with this in its environment:\n  GOMAXPROCS=2\n"}};
  for (const auto& [platform, text] : rows) {
    const Fix fix = FindingAt(platform, "go", "1.22.0", PodLimits(2)).fix;
    EXPECT_THAT(FixText(fix), HasSubstr(text));
    EXPECT_THAT(fix.Patchable(), IsEmpty());
  }
}

TEST(FixesOutsideAPod, PutAnOptionIntoTheCommand) {
  EXPECT_THAT(FixText(FindingAt({kService, "a.service"}, "envoy", "1.30.0", PodLimits(2)).fix),
              ::testing::AllOf(HasSubstr("In ExecStart="), HasSubstr("--concurrency 2")));
}

TEST(FixesOutsideAPod, WordAVariableOfTheApplicationsOwnAlike) {
  EXPECT_THAT(FixText(FindingAt({kService, "a.service"}, "node", "18.0.0", PodLimits(2)).fix),
              HasSubstr("  Environment=\"WEB_CONCURRENCY=2\"\nThen run:"));
}

TEST(FixesOutsideAPod, OfferNoHigherLimitBelowAParentsQuota) {
  Limits limits = PodLimits(0);
  limits.quotas[1] = Quota{200000};
  EXPECT_THAT(FixText(FindingAt({kService, "a.service"}, "go", "1.22.0", limits).fix), Not(HasSubstr("CPUQuota")));
}

TEST(FixesOutsideAPod, NameNothingOfKubernetes) {
  for (const RuntimeKind& kind : AllKinds()) {
    const Runtime runtime{kind.names.id};
    for (Fix fix : kind.advise(runtime, {.cpus = 2, .in_pod = false})) {
      fix.platform = {kService, "a.service"};
      EXPECT_THAT(FixText(fix), Not(::testing::ContainsRegex("- name:|pod|RayCluster|the container"))) << kind.names.id;
    }
  }
}

}  // namespace
}  // namespace cpulens::test
