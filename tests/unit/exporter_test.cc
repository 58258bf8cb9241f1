#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <future>
#include <set>
#include <thread>

#include "diagnosis/diagnose.h"
#include "exporter/http_server.h"
#include "host/clock.h"
#include "support/files.h"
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
  facts.runtimes[0].detected.runtime.override = Override{4, "GOMAXPROCS", ""};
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

TEST(Scrape, CountersMoveWhileAReportStays) {
  ScrapeRenderer renderer({});
  Snapshot snapshot = ThreePods();
  snapshot.containers.push_back(Named(PodWith("go", "1.24.1", PodLimits(1)), "n\"}", "p\\\n}"));
  renderer.Render(snapshot);
  snapshot.containers[0].counters = {1234567.000001, 1000000};
  snapshot.containers[1] = Named(PodWith("go", "1.24.1", PodLimits(3)), "team-1", "b");
  snapshot.containers.erase(snapshot.containers.begin() + 2);
  for (const char* node : {"", "named-later"}) {
    snapshot.node.name = node;
    EXPECT_EQ(renderer.Render(snapshot), ScrapeRenderer({}).Render(snapshot));
  }
  const std::string scrape = renderer.Render(snapshot);
  EXPECT_THAT(scrape, ::testing::ContainsRegex("usage_seconds_total[^\n]*pod=\"a\"[^\n]*\\} 1234567.000001\n"));
  EXPECT_THAT(scrape, ::testing::ContainsRegex("cpu_periods_total[^\n]*pod=\"a\"[^\n]*\\} 1000000\n"));
  EXPECT_THAT(scrape, HasSubstr(R"(usage_seconds_total{node="named-later",namespace="n\"}",pod="p\\\n}",container=)"));
}

TEST(Scrape, GzipHoldsTheSameTextWhateverHasChanged) {
  const TempDir files;
  ScrapeRenderer renderer({});
  Snapshot snapshot = ThreePods();
  const auto expect_the_same = [&] {
    const std::string packed = renderer.RenderGzipped(snapshot);
    WriteFile(files / "scrape.gz", packed);
    const Finished unpacked = test::Run({"gzip", "-dc", files / "scrape.gz"});
    EXPECT_EQ(unpacked.status, 0) << unpacked.err;
    EXPECT_EQ(unpacked.out, ScrapeRenderer({}).Render(snapshot));
  };
  expect_the_same();
  snapshot.containers[0].counters.usage_seconds = 7;
  expect_the_same();
  snapshot.node.name = "named-later";
  expect_the_same();
  snapshot.containers[1] = Named(PodWith("go", "1.24.1", PodLimits(3)), "team-1", "b");
  expect_the_same();
  snapshot.containers.pop_back();
  renderer.Render(snapshot);
  expect_the_same();
  const ContainerFacts facts = PodWith("go", "1.24.1", PodLimits(1));
  for (size_t i = 0; i < 400; ++i)
    snapshot.containers.push_back(Named(facts, "n", absl::StrCat(std::hash<std::string>()(absl::StrCat(i)), i)));
  expect_the_same();
  snapshot.containers.clear();
  expect_the_same();
}

std::shared_ptr<const Snapshot> Numbered(uint64_t serial) {
  Snapshot snapshot = ThreePods();
  snapshot.serial = serial;
  snapshot.node.name = absl::StrCat("number-", serial);
  return std::make_shared<const Snapshot>(std::move(snapshot));
}

std::string MetricsOf(Routes& routes) { return *routes.Answer({"GET", "/metrics"}, absl::ZeroDuration()).body; }

TEST(HttpRoutes, ASnapshotIsMadeOnlyForAScrapeThatFollowsAChange) {
  Routes routes({}, Numbered(0), nullptr, std::chrono::hours(1));
  for (const uint64_t serial : {1, 2}) {
    routes.Invalidate({});
    EXPECT_FALSE(routes.snapshots().wanted());
    auto scrape = std::async(std::launch::async, [&] { return MetricsOf(routes); });
    ASSERT_THAT(SystemClock().WaitForInput({routes.snapshots().fd()}, absl::Minutes(1)), Not(IsEmpty()));
    routes.snapshots().Supply(Numbered(serial));
    EXPECT_THAT(scrape.get(), HasSubstr(absl::StrCat("number-", serial)));
    EXPECT_THAT(MetricsOf(routes), HasSubstr(absl::StrCat("number-", serial)));
    EXPECT_FALSE(routes.snapshots().wanted());
  }
}

TEST(HttpRoutes, WhileTheLoopIsStuckAScrapeGetsTheLastSnapshot) {
  Routes routes({}, Numbered(7), nullptr, std::chrono::milliseconds(1));
  EXPECT_THAT(MetricsOf(routes), HasSubstr("number-7"));
}

TEST(HttpRoutes, HealthFollowsTheRescans) {
  Routes routes({}, Numbered(0));
  AgentHealth health;
  health.last_scan_steady = absl::ZeroDuration();
  health.scan_interval = absl::Seconds(10);
  routes.Invalidate(health);
  EXPECT_EQ(routes.Answer({"GET", "/healthz"}, absl::Seconds(59)).status, 200);
  EXPECT_EQ(routes.Answer({"GET", "/healthz"}, absl::Seconds(61)).status, 503);
  EXPECT_EQ(routes.Answer({"GET", "/readyz"}, absl::ZeroDuration()).status, 503);
  EXPECT_EQ(routes.Answer({"GET", "/metrics/x"}, absl::ZeroDuration()).status, 404);
  EXPECT_EQ(routes.Answer({"PUT", "/metrics"}, absl::ZeroDuration()).status, 405);
}

TEST(HttpRoutes, ScrapesAndTheLoopRunAtOnce) {
  Routes routes({}, Numbered(0));
  std::atomic<int> scraping = 4;
  std::vector<std::jthread> scrapers(scraping);
  for (std::jthread& scraper : scrapers) {
    scraper = std::jthread([&] {
      for (int n = 0; n < 30; ++n) EXPECT_EQ(SeriesOf(MetricsOf(routes), "a"), 12U);
      --scraping;
    });
  }
  for (uint64_t serial = 1; scraping > 0; ++serial) {
    routes.Invalidate({});
    if (routes.snapshots().wanted()) routes.snapshots().Supply(Numbered(serial));
  }
}

TEST(HttpRoutes, FactsAreTakenOnceAfterAChange) {
  FactsCaches facts(std::chrono::hours(1));
  Routes routes({}, Numbered(0), &facts);
  for (const char* node : {"first", "second"}) {
    routes.Invalidate({.ready = true});
    std::vector<std::future<HttpResponse>> answers(4);
    for (auto& answer : answers)
      answer = std::async(std::launch::async, [&] { return routes.Answer({"GET", "/facts"}, absl::ZeroDuration()); });
    ASSERT_THAT(SystemClock().WaitForInput({facts.present.fd()}, absl::Minutes(1)), ElementsAre(facts.present.fd()));
    facts.present.Supply(std::make_shared<const Recording>(Recording{.node = {node}}));
    std::set<std::shared_ptr<const std::string>> bodies;
    for (auto& answer : answers) bodies.insert(answer.get().body);
    ASSERT_EQ(bodies.size(), 1U);
    EXPECT_THAT(**bodies.begin(), HasSubstr(node));
    EXPECT_FALSE(facts.present.wanted());
  }
}

TEST(HttpRoutes, FactsAreRefusedBeforeTheFirstPassAndWhileTheLoopIsStuck) {
  FactsCaches facts(std::chrono::milliseconds(1));
  Routes routes({}, Numbered(0), &facts);
  for (const bool ready : {false, true}) {
    routes.Invalidate({.ready = ready});
    EXPECT_EQ(routes.Answer({"GET", "/facts"}, absl::ZeroDuration()).status, 503);
    EXPECT_EQ(facts.present.wanted(), ready);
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
  Routes routes({}, snapshot, nullptr, std::chrono::milliseconds(0));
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
