// When events are missing, the rescan is the truth.
#include "live/fixture.h"

namespace cpulens::test {
namespace {

class Watching : public WatchedJvmTest {
 protected:
  void ExpectToFollowByPolling(const Agent& agent) {
    std::optional<LiveContainer> app(std::in_place, node(), "search");
    StartJvm(*app);
    ASSERT_TRUE(agent.Shows("cpulens_runtime_cpus", RuntimeIn(*app, "jvm"), 2));
    app->SetQuota(1);
    ASSERT_TRUE(agent.Shows("cpulens_runtime_cpus", {}, 1));
    const Metrics metrics = agent.Scrape();
    EXPECT_EQ(metrics.Value("cpulens_runtime_start_cpus"), 2);
    EXPECT_EQ(metrics.Value("cpulens_runtime_cpu_changes_total"), 1);
    EXPECT_EQ(metrics.Value("cpulens_watch_mode", {{"mode", "polling"}}), 1);
    EXPECT_EQ(metrics.Value("cpulens_watch_mode", {{"mode", "inotify"}}), 0);
    app.reset();
    EXPECT_TRUE(agent.Lacks("", {{"pod", "search"}}));
  }
};

TEST_F(Watching, WithNoWatchesItPolls) {
  const Agent agent(node(), {{"--max-watches", "0"}, {"--interval", "100ms"}});
  ExpectToFollowByPolling(agent);
  EXPECT_EQ(agent.Scrape().Value("cpulens_watches"), 0);
  EXPECT_THAT(agent.log(), Not(HasSubstr("warning")));
}

TEST_F(Watching, WithTooFewWatchesItPollsAndSaysSoOnce) {
  const Agent agent(node(), {{"--max-watches", "2"}, {"--interval", "100ms"}});
  ExpectToFollowByPolling(agent);
  EXPECT_EQ(agent.Scrape().Value("cpulens_watches"), 2);
  EXPECT_EQ(Occurrences(agent.log(), "--max-watches"), 1) << agent.log();
}

TEST_F(Watching, AnOverflowOfTheQueueBringsARescan) {
  const int queue = std::stoi(ReadFile("/proc/sys/fs/inotify/max_queued_events"));
  if (queue > 1 << 18) GTEST_SKIP() << "fs.inotify.max_queued_events is too large to fill: " << queue;
  const Agent agent(node());
  LiveContainer stays(node(), "stays");
  std::optional<LiveContainer> goes(std::in_place, node(), "goes");
  StartJvm(stays);
  goes->Start({"sleep", "infinity"});
  ASSERT_TRUE(agent.Shows("cpulens_runtime_cpus", RuntimeIn(stays, "jvm"), 2));
  ASSERT_TRUE(agent.Shows("cpulens_container_info", {{"pod", "goes"}}, 1));

  agent.Pause();
  // The kernel merges an event with a like one before it, so two files take turns.
  for (int i = 0; i <= queue; ++i) node().Pod(i % 2 == 0 ? "stays" : "goes").SetShare(kDefaultShare);
  stays.SetQuota(1);
  goes.reset();
  LiveContainer comes(node(), "comes");
  StartJvm(comes);
  agent.Resume();

  EXPECT_TRUE(agent.Shows("cpulens_watch_overflows_total", {}, 1));
  EXPECT_TRUE(agent.Shows("cpulens_runtime_cpus", RuntimeIn(stays, "jvm"), 1));
  EXPECT_TRUE(agent.Shows("cpulens_runtime_cpus", RuntimeIn(comes, "jvm"), 2));
  EXPECT_TRUE(agent.Lacks("", {{"pod", "goes"}}));
  comes.SetQuota(1);
  EXPECT_TRUE(agent.Shows("cpulens_runtime_cpus", RuntimeIn(comes, "jvm"), 1));
}

// It could not see the count that the JVM started with, so it must not vouch for the one that it finds.
TEST_F(Watching, AStartThatAStalledAgentMissedIsNotCalledObserved) {
  const Agent agent(node());
  agent.Pause();
  LiveContainer app(node(), "search");
  ASSERT_EQ(StartJvm(app).cpus, 2);
  app.SetQuota(1);
  app.Says("jvm", 1);
  agent.Resume();
  ASSERT_TRUE(agent.Shows("cpulens_runtime_cpus", {}, 1));
  EXPECT_NE(agent.Scrape().Value("cpulens_runtime_start_cpus", {{"basis", "observed"}}), 1);
}

}  // namespace
}  // namespace cpulens::test
