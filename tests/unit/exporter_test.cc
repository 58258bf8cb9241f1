#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <set>
#include <thread>

#include "diagnosis/diagnose.h"
#include "exporter/http_server.h"
#include "host/clock.h"
#include "support/process.h"
#include "unit/forecasts.h"

namespace cpulens::test {
namespace {

Snapshot::Container Named(ContainerFacts facts, const std::string& pod_namespace, const std::string& pod) {
  facts.identity.pod_namespace = pod_namespace;
  facts.identity.pod = pod;
  return {std::make_shared<const ContainerReport>(Diagnose(facts)), {1.5, 10, 2}};
}

// Two healthy containers, and one with a warning.
Snapshot ThreePods() {
  Snapshot snapshot;
  ContainerFacts healthy = PodWith("jvm", "21.0.2", PodLimits(2));
  healthy.manifest.spec = CpuResources{1000, 2000};
  snapshot.containers = {Named(healthy, "kube-system", "a"), Named(healthy, "team-1", "b"),
                         Named(PodWith("go", "1.24.1", PodLimits(1)), "team-2", "c")};
  return snapshot;
}

size_t SeriesOf(const std::string& scrape, const std::string& pod) {
  const std::vector<std::string> lines = absl::StrSplit(scrape, '\n');
  return std::count_if(lines.begin(), lines.end(),
                       [&](const std::string& line) { return absl::StrContains(line, "pod=\"" + pod + "\""); });
}

TEST(Scrape, AHealthyContainerHasAtMostTwelveSeries) {
  EXPECT_EQ(SeriesOf(ScrapeRenderer({}).Render(ThreePods()), "a"), 12U);
}

TEST(Scrape, NamespacesAndFindingsSelectContainers) {
  const std::string teams = ScrapeRenderer({.include = {"team-*"}, .exclude = {"team-2"}}).Render(ThreePods());
  EXPECT_EQ(SeriesOf(teams, "a") + SeriesOf(teams, "c"), 0U);
  EXPECT_GT(SeriesOf(teams, "b"), 0U);
  const std::string findings = ScrapeRenderer({.findings_only = true}).Render(ThreePods());
  EXPECT_EQ(SeriesOf(findings, "a") + SeriesOf(findings, "b"), 0U);
  EXPECT_THAT(findings, HasSubstr("cpulens_containers{state=\"ok\"} 3"));
}

TEST(Scrape, TheCapKeepsWarningsAndCountsTheRest) {
  const std::string scrape = ScrapeRenderer({.max_series = 20}).Render(ThreePods());
  EXPECT_EQ(SeriesOf(scrape, "c"), 12U);
  EXPECT_THAT(scrape, HasSubstr("cpulens_series_dropped_total 24\n"));
}

TEST(Scrape, TwoRuntimesOfOneVersionMakeNoDuplicateSeries) {
  ContainerFacts facts = PodWith("go", "1.24.1", PodLimits(1));
  facts.runtimes.push_back(facts.runtimes[0]);
  facts.runtimes[0].sighting.runtime.override = Override{4, "GOMAXPROCS", ""};
  Snapshot snapshot;
  snapshot.containers = {Named(facts, "n", "p")};
  const std::string scrape = ScrapeRenderer({}).Render(snapshot);
  std::set<std::string> seen;
  for (const absl::string_view line : absl::StrSplit(scrape, '\n', absl::SkipEmpty())) {
    EXPECT_TRUE(seen.emplace(line.substr(0, line.rfind(' '))).second) << line;
  }
  EXPECT_THAT(scrape, ::testing::ContainsRegex("cpulens_runtime_cpus[^\n]* 8\n"));
}

TEST(Scrape, AContainerOutsideKubernetesHasAnEmptyNamespaceAndPod) {
  Snapshot snapshot;
  snapshot.containers = {Named(PodWith("go", "1.24.1", PodLimits(1)), "", "")};
  EXPECT_THAT(ScrapeRenderer({}).Render(snapshot), HasSubstr(R"(cpulens_runtime_cpus{namespace="",pod="",container=)"));
}

TEST(Scrape, AnUnknownCountIsAnAbsentSeries) {
  Snapshot snapshot;
  snapshot.containers = {Named(PodWith("jvm", "", PodLimits(1)), "n", "p")};
  EXPECT_THAT(ScrapeRenderer({}).Render(snapshot), Not(HasSubstr("cpulens_runtime_")));
}

TEST(HttpRoutes, HealthFollowsTheRescans) {
  Routes routes({});
  auto snapshot = std::make_shared<Snapshot>();
  snapshot->health.last_scan_steady = absl::ZeroDuration();
  snapshot->health.scan_interval = absl::Seconds(10);
  routes.Publish(snapshot);
  EXPECT_EQ(routes.Answer("GET", "/healthz", "", absl::Seconds(59)).status, 200);
  EXPECT_EQ(routes.Answer("GET", "/healthz", "", absl::Seconds(61)).status, 503);
  EXPECT_EQ(routes.Answer("GET", "/readyz", "", absl::ZeroDuration()).status, 503);
  EXPECT_EQ(routes.Answer("GET", "/metrics/x", "", absl::ZeroDuration()).status, 404);
  EXPECT_EQ(routes.Answer("PUT", "/metrics", "", absl::ZeroDuration()).status, 405);
}

TEST(HttpRoutes, ScrapesAndPublishingRunAtOnce) {
  Routes routes({});
  routes.Publish(std::make_shared<Snapshot>(ThreePods()));
  std::vector<std::jthread> scrapers;
  scrapers.reserve(4);
  for (int i = 0; i < 4; ++i) {
    scrapers.emplace_back([&] {
      for (int n = 0; n < 30; ++n)
        EXPECT_EQ(SeriesOf(*routes.Answer("GET", "/metrics", "", absl::ZeroDuration()).body, "a"), 12U);
    });
  }
  for (int n = 0; n < 100; ++n) routes.Publish(std::make_shared<Snapshot>(ThreePods()));
}

TEST(HttpRoutes, FactsAreTakenOnceForEachSnapshot) {
  FactsCache facts({}, std::chrono::hours(1));
  Routes routes({}, &facts);
  const auto ready = std::make_shared<const Snapshot>(Snapshot{.health = {.ready = true}});
  for (const char* node : {"first", "second"}) {
    routes.Publish(ready);
    std::vector<std::future<HttpResponse>> answers(4);
    for (auto& answer : answers)
      answer = std::async(std::launch::async, [&] { return routes.Answer("GET", "/facts", "", absl::ZeroDuration()); });
    ASSERT_THAT(SystemClock().WaitForInput({facts.fd()}, absl::Minutes(1)), ElementsAre(facts.fd()));
    facts.Supply({.node = {node}});
    std::set<std::shared_ptr<const std::string>> bodies;
    for (auto& answer : answers) bodies.insert(answer.get().body);
    ASSERT_EQ(bodies.size(), 1U);
    EXPECT_THAT(**bodies.begin(), HasSubstr(node));
    EXPECT_FALSE(facts.wanted());
  }
}

TEST(HttpRoutes, FactsAreRefusedBeforeTheFirstPassAndWhileTheLoopIsStuck) {
  FactsCache facts({}, std::chrono::milliseconds(1));
  Routes routes({}, &facts);
  for (const bool ready : {false, true}) {
    routes.Publish(std::make_shared<const Snapshot>(Snapshot{.health = {.ready = ready}}));
    EXPECT_EQ(routes.Answer("GET", "/facts", "", absl::ZeroDuration()).status, 503);
    EXPECT_EQ(facts.wanted(), ready);
  }
  EXPECT_EQ(routes.AnswerProbe("GET", "/facts", absl::ZeroDuration()).status, 404);
}

TEST(HttpRoutes, GzipOnlyWhenAsked) {
  for (const char* header : {"gzip", "deflate, GZIP;q=0.5"}) EXPECT_TRUE(AcceptsGzip(header)) << header;
  for (const char* header : {"", "identity", "gzip;q=0", "gzip; q=0.0", "notgzip"})
    EXPECT_FALSE(AcceptsGzip(header)) << header;
}

// The answer is too large for the kernel's buffers, and the client never pauses for long.
TEST(HttpAnswers, EndAtTheirDeadlineHoweverSteadilyTheyAreRead) {
  auto snapshot = std::make_shared<Snapshot>();
  const ContainerFacts facts = PodWith("go", "1.24.1", PodLimits(1));
  for (int i = 0; i < 1500; ++i) snapshot->containers.push_back(Named(facts, std::string(2000, 'n'), absl::StrCat(i)));
  Routes routes({});
  routes.Publish(snapshot);
  const auto fetch = [&](absl::Duration deadline) {
    const auto server = HttpServer::Start({"127.0.0.1", 0}, {1, false, deadline}, routes);
    // Not curl's --limit-rate, which lets it make up for the time that the answer took to render.
    constexpr const char* kSlowly = R"sh(curl -sS "$0" | while (($(head -c 256K | wc -c))); do sleep 0.01; done)sh";
    return test::Run({"bash", "-o", "pipefail", "-c", kSlowly, server.value()->Url() + "/metrics"}).status;
  };
  constexpr int kPartialFile = 18;
  EXPECT_EQ(fetch(absl::Milliseconds(50)), kPartialFile);
  EXPECT_EQ(fetch(absl::Hours(1)), 0);
}

TEST(ListenAddresses, AreCheckedBeforeCivetWebSeesThem) {
  EXPECT_EQ(ParseListenAddress("localhost:80")->host, "127.0.0.1");
  EXPECT_EQ(ParseListenAddress("[::1]:9977")->port, 9977);
  for (const char* text : {"9977", ":99999", ":80s", "::1:80", "a,b:80"})
    EXPECT_FALSE(ParseListenAddress(text).ok()) << text;
}

}  // namespace
}  // namespace cpulens::test
