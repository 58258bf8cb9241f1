// Following a count over time. No rescan falls within these tests, so all of it comes from events.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <csignal>

#include "live/fixture.h"
#include "live/gate.h"

namespace cpulens::test {
namespace {

using History = WatchedJvmTest;

TEST_F(History, AJvmStartsOnOneCountAndIsMovedToAnother) {
  const Agent agent(node());
  LiveContainer app(node(), "search");
  app.SetQuota(2);
  agent.AwaitReadingOf(app);
  ASSERT_EQ(StartJvm(app).cpus, 2);
  ASSERT_TRUE(agent.Shows("cpulens_runtime_start_cpus", RuntimeIn(app, "jvm", {{"basis", "observed"}}), 2));
  EXPECT_EQ(agent.Scrape().Value("cpulens_runtime_cpu_changes_total"), 0);

  app.SetQuota(1);
  ASSERT_TRUE(agent.Shows("cpulens_runtime_cpus", {}, app.Says("jvm", 1).cpus));
  const Metrics metrics = agent.Scrape();
  EXPECT_EQ(metrics.Value("cpulens_runtime_start_cpus", {{"basis", "observed"}}), 2);
  EXPECT_EQ(metrics.Value("cpulens_runtime_cpu_changes_total"), 1);
  EXPECT_EQ(metrics.Value("cpulens_container_finding", {{"kind", "changed_since_start"}, {"severity", "warning"}}), 1);
  EXPECT_EQ(metrics.Value("cpulens_watch_mode", {{"mode", "inotify"}}), 1);

  ASSERT_TRUE(InspectUntil(app, [](json& report) { return report["runtimes"][0]["changes"] == 1; }));
  ASSERT_TRUE(InspectUntil(app, [](json& report) { return report["history"].back()["seen_live"] == true; }));
  json report = Inspect(app);
  EXPECT_EQ(report["runtimes"][0]["cpus_at_start"], 2);
  EXPECT_EQ(report["runtimes"][0]["start_basis"], "observed");
  ASSERT_EQ(report["history"].size(), 2) << report["history"];
  EXPECT_EQ(report["history"][0]["quota_cpus"], 2);
  EXPECT_EQ(report["history"][1]["quota_cpus"], 1);
  EXPECT_THAT(report["findings"][0]["why"], HasSubstr(report["history"][1]["time"].get<std::string>()));
  EXPECT_THAT(Call({{"--inspect", "search"}}).out, HasSubstr("quota 2 -> 1"));

  app.SetQuota(2);
  ASSERT_TRUE(agent.Shows("cpulens_runtime_cpu_changes_total", {}, 2));
  EXPECT_TRUE(agent.Scrape().Find("cpulens_container_finding", {{"kind", "changed_since_start"}}).empty());
}

TEST_F(History, OutlivesAKilledAgent) {
  Agent first(node());
  LiveContainer app(node(), "search");
  app.SetQuota(1);
  first.AwaitReadingOf(app);
  ASSERT_EQ(StartJvm(app).cpus, 1);
  ASSERT_TRUE(first.Shows("cpulens_runtime_start_cpus", {{"basis", "observed"}}, 1));
  app.DropQuota();
  ASSERT_TRUE(first.Shows("cpulens_runtime_cpu_changes_total", {}, 1));
  ASSERT_TRUE(InspectUntil(app, [](json& report) {
    return report["runtimes"][0]["start_basis"] == "observed" && report["history"].size() == 2 &&
           report["history"][1]["seen_live"] == true;
  }));
  const std::vector<pid_t> readers = first.Readers();
  ASSERT_EQ(first.Stop(SIGKILL), 128 + SIGKILL);
  for (const pid_t reader : readers) EXPECT_TRUE(Eventually([&] { return HasEnded(reader); }));

  const Agent second(node());
  const Metrics metrics = second.Scrape();
  EXPECT_EQ(metrics.Value("cpulens_runtime_cpus"), app.Says("jvm", 2).cpus);
  EXPECT_EQ(metrics.Value("cpulens_runtime_start_cpus", {{"basis", "observed"}}), 1);
  EXPECT_EQ(metrics.Value("cpulens_runtime_cpu_changes_total"), 1);
  EXPECT_EQ(metrics.Value("cpulens_container_finding", {{"kind", "changed_since_start"}}), 1);
  app.SetQuota(1);
  EXPECT_TRUE(second.Shows("cpulens_runtime_cpu_changes_total", {}, 2));
}

TEST_F(History, AChangeBetweenTwoAgentsIsCountedButNotDated) {
  Agent first(node());
  LiveContainer app(node(), "search");
  first.AwaitReadingOf(app);
  StartJvm(app);
  ASSERT_TRUE(first.Shows("cpulens_runtime_start_cpus", {{"basis", "observed"}}, 2));
  ASSERT_EQ(first.Stop(SIGTERM), 0);
  app.SetQuota(1);

  const Agent second(node());
  EXPECT_EQ(second.Scrape().Value("cpulens_runtime_start_cpus", {{"basis", "observed"}}), 2);
  EXPECT_EQ(second.Scrape().Value("cpulens_runtime_cpu_changes_total"), 1);
  json history = Inspect(app)["history"];
  ASSERT_EQ(history.size(), 2) << history;
  EXPECT_EQ(history[1]["seen_live"], false);
}

TEST_F(History, AJvmThatAWrapperExecsLaterStartsWithTheLimitsOfThatTime) {
  const Agent agent(node());
  LiveContainer app(node(), "search");
  app.SetQuota(2);
  agent.AwaitReadingOf(app);
  const Gate gate(node().work());
  app.Start({"sh", "-c", "read _ <gate; exec " + absl::StrJoin(Java(), " ")});
  ASSERT_TRUE(agent.Shows("cpulens_container_quota_cpus", {{"pod", "search"}}, 2));
  app.SetQuota(1);
  ASSERT_TRUE(agent.Shows("cpulens_container_quota_cpus", {}, 1));
  EXPECT_TRUE(agent.Scrape().Find("cpulens_runtime_cpus").empty());

  gate.LetOneThrough();
  ASSERT_EQ(app.Says("jvm").cpus, 1);
  ASSERT_TRUE(agent.Shows("cpulens_runtime_start_cpus", {{"basis", "observed"}}, 1));
  EXPECT_EQ(agent.Scrape().Value("cpulens_runtime_cpu_changes_total"), 0);
  EXPECT_TRUE(agent.Scrape().Find("cpulens_container_finding", {{"kind", "changed_since_start"}}).empty());
}

TEST_F(History, FollowsACpusetThatShrinksAndGrows) {
  const Agent agent(node());
  LiveContainer app(node(), "search");
  agent.AwaitReadingOf(app);
  StartJvm(app);
  ASSERT_TRUE(agent.Shows("cpulens_runtime_start_cpus", {{"basis", "observed"}}, 2));
  for (const int cpus : {1, 2}) {
    app.SetCpus(cpus);
    ASSERT_TRUE(agent.Shows("cpulens_runtime_cpus", {}, app.Says("jvm", cpus).cpus));
    const Metrics metrics = agent.Scrape();
    EXPECT_EQ(metrics.Value("cpulens_container_effective_cpus"), cpus);
    EXPECT_EQ(metrics.Value("cpulens_runtime_cpu_changes_total"), cpus);
    EXPECT_EQ(metrics.Value("cpulens_runtime_start_cpus"), 2);
  }
}

TEST_F(History, CountsEveryChangeAndKeepsABoundedTimeline) {
  constexpr int kChanges = 100;
  const Agent agent(node());
  LiveContainer app(node(), "search");
  agent.AwaitReadingOf(app);
  StartJvm(app);
  ASSERT_TRUE(agent.Shows("cpulens_runtime_start_cpus", {{"basis", "observed"}}, 2));
  for (int change = 1; change <= kChanges; ++change) {
    app.SetQuota(change % 2 == 1 ? 1 : 2);
    ASSERT_TRUE(agent.Shows("cpulens_runtime_cpu_changes_total", {}, change));
  }
  ASSERT_TRUE(InspectUntil(app, [&](json& report) { return report["runtimes"][0]["changes"] == kChanges; }));
  json history = Inspect(app)["history"];
  EXPECT_LT(history.size(), kChanges);
  EXPECT_EQ(history.front()["quota_cpus"], nullptr);
  EXPECT_EQ(history.back()["quota_cpus"], 2);
}

TEST_F(History, AContainerThatIsGoneLeavesTheMetricsAndIsRemembered) {
  const Agent agent(node());
  std::optional<LiveContainer> app(std::in_place, node(), "search");
  const std::string id = app->id();
  StartJvm(*app);
  ASSERT_TRUE(agent.Shows("cpulens_runtime_cpus", RuntimeIn(*app, "jvm"), 2));
  ASSERT_TRUE(Eventually([&] { return node().StoredCgroups().size() == 1; }));
  app.reset();
  EXPECT_TRUE(Eventually([&] { return node().StoredCgroups().empty(); }));
  EXPECT_TRUE(agent.Lacks("", {{"pod", "search"}}));
  EXPECT_EQ(agent.Scrape().Value("cpulens_containers", {{"state", "ok"}}), 0);
  EXPECT_THAT(agent.Get("/facts").body, Not(HasSubstr(id)));
  json ended = json::parse(agent.Get("/facts?since=1h").body)["ended"];
  ASSERT_EQ(ended.size(), 1U);
  EXPECT_EQ(ended[0]["facts"]["identity"]["id"], id);
  EXPECT_EQ(ended[0]["facts"]["runtimes"].size(), 1U);
  for (const char* path : {"/facts?since=2d", "/facts?since=", "/facts?since=soon"})
    EXPECT_EQ(agent.Get(path).status, 400) << path;
}

TEST_F(History, AWindowThatBeginsAfterTheAgentsLastSampleIsKnownAllTheSame) {
  LiveContainer app(node(), "search");
  StartJvm(app);
  const Agent agent(node(), {{"--interval", "1m"}});
  json report;
  ASSERT_TRUE(Eventually([&] {
    report = json::parse(Call({{"--list", ""}, {"--since", "1s"}, {"--output", "json"}}).out);
    return report["containers"][0]["load"]["window_seconds"] >= 0.95 && report["containers"][0]["worst"] != nullptr;
  }));
  EXPECT_LE(report["containers"][0]["load"]["window_seconds"], 1.01);
  json again = json::parse(Call({{"--list", ""}, {"--since", "1s"}, {"--output", "json"}}).out);
  EXPECT_NE(again["node"]["coverage"]["from"], nullptr);
}

TEST_F(History, ARestartedContainerBeginsAfreshWithoutDuplicateSeries) {
  const Agent agent(node());
  LiveContainer before(node(), "search");
  agent.AwaitReadingOf(before);
  StartJvm(before);
  ASSERT_TRUE(agent.Shows("cpulens_runtime_cpus", {}, 2));
  before.SetQuota(0.5);
  ASSERT_TRUE(agent.Shows("cpulens_runtime_cpu_changes_total", {}, 1));

  // The old process, its cgroup and its log link all linger. Every scrape is checked for duplicates.
  LiveContainer after(node(), "search");
  after.SetQuota(1);
  agent.AwaitReadingOf(after);
  StartJvm(after);
  ASSERT_TRUE(agent.Shows("cpulens_runtime_start_cpus", {{"basis", "observed"}, {"pod", "search"}}, 1));
  EXPECT_EQ(agent.Scrape().Value("cpulens_runtime_cpu_changes_total", {{"pod", "search"}}), 0);
  EXPECT_TRUE(agent.Shows("cpulens_container_quota_cpus", {}, 1));
  before.Stop();
  EXPECT_EQ(Inspect(after)["id"], after.id());
}

}  // namespace
}  // namespace cpulens::test
