// Containers that are huge, deep or short-lived.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <filesystem>
#include <list>

#include "live/fixture.h"
#include "live/gate.h"

namespace cpulens::test {
namespace {

using Extremes = LiveJvmTest;

std::string OpenFilesOf(pid_t pid) {
  std::string paths;
  std::error_code closed_meanwhile;
  for (const auto& link : std::filesystem::directory_iterator(absl::StrCat("/proc/", pid, "/fd")))
    absl::StrAppend(&paths, std::filesystem::read_symlink(link, closed_meanwhile).string(), "\n");
  return paths;
}

TEST_F(Extremes, TenThousandProcessesInOneContainer) {
  NEEDS("/usr/bin/gcc", "gcc");
  LiveContainer other(node(), "other");
  StartJvm(other);
  LiveContainer crowd(node(), "crowd");
  crowd.Start({BuildC("crowd.c", {"-static"}), "10000"});
  // An emulated guest takes over a minute to fork them.
  ASSERT_TRUE(Eventually([&] { return crowd.out().ends_with('\n'); }, 5 * kTimeout));
  if (crowd.out() != "made 10000\n") GTEST_SKIP() << "this machine's limits on processes are too low: " << crowd.out();

  const Agent agent(node());
  other.SetQuota(1);
  EXPECT_TRUE(agent.Shows("cpulens_runtime_cpus", RuntimeIn(other, "jvm"), 1));
  EXPECT_TRUE(agent.Shows("cpulens_container_info", {{"pod", "crowd"}, {"state", "ok"}}, 1));
  EXPECT_EQ(agent.Scrape().Value("cpulens_read_errors_total", {{"reason", "too_many"}}), 1);
  EXPECT_EQ(agent.Scrape().Value("cpulens_reader_restarts_total"), 0);
  EXPECT_EQ(Inspect(crowd)["problems"][0]["reason"], "too_many");
}

TEST_F(Extremes, VeryDeepSubCgroupsAreCutWithAReason) {
  const Agent agent(node());
  LiveContainer app(node(), "search");
  StartJvm(app);
  std::string deep = app.directory();
  for (int level = 0; level < 200; ++level) std::filesystem::create_directory(deep += "/d");
  app.SetQuota(1);
  EXPECT_TRUE(agent.Shows("cpulens_runtime_cpus", {}, 1));
  EXPECT_TRUE(agent.Shows("cpulens_read_errors_total", {{"reason", "too_many"}}, 1));
  EXPECT_LT(agent.Scrape().Value("cpulens_watches"), 100);
  EXPECT_THAT(Inspect(app)["problems"][0]["text"], HasSubstr("sub-cgroups"));
}

TEST_F(Extremes, AJvmInASubCgroupCountsThatOnesQuota) {
  const Agent agent(node());
  LiveContainer app(node(), "search");
  const Gate gate(node().work());
  app.Start({"sh", "-c", "read _ <gate; exec " + absl::StrJoin(Java(), " ")});
  const LiveCgroup service(app.path() + "/service", app.pid());
  service.SetQuota(1);
  gate.LetOneThrough();
  EXPECT_TRUE(agent.Shows("cpulens_runtime_cpus", RuntimeIn(app, "jvm"), app.Says("jvm").cpus));
  EXPECT_EQ(agent.Scrape().Value("cpulens_container_effective_cpus"), 2);
}

TEST_F(Extremes, ContainersThatComeAndGoDuringReadsLeaveNothingBehind) {
  constexpr int kContainers = 24;
  constexpr size_t kAtOnce = 4;
  LiveContainer steady(node(), "steady");
  StartJvm(steady);
  const Agent agent(node(), {{"--interval", "100ms"}});
  const auto watches = agent.Scrape().Value("cpulens_watches");
  const Command forks_without_end = {"sh", "-c", "while :; do sleep 0.01; done"};
  const auto pod = [](int i) { return absl::StrCat("brief-", i); };

  std::list<LiveContainer> alive;
  for (int i = 0; i < kContainers; ++i) {
    alive.emplace_back(node(), pod(i)).Start(i % 3 == 0 ? Java() : forks_without_end);
    alive.back().SetQuota(0.5);
    // Every other one ends while the agent is still finding out what it is.
    if (i % 2 == 0) {
      alive.pop_back();
      continue;
    }
    ASSERT_TRUE(agent.Shows("cpulens_container_info", {{"pod", pod(i)}, {"state", "ok"}}, 1));
    if (alive.size() == kAtOnce) alive.pop_front();
    ASSERT_EQ(agent.Scrape().Value("cpulens_runtime_cpus", RuntimeIn(steady, "jvm")), 2);
  }
  ASSERT_THAT(OpenFilesOf(agent.pid()), HasSubstr("brief"));
  alive.clear();
  for (int i = 0; i < kContainers; ++i) node().RemovePod(pod(i));

  EXPECT_TRUE(agent.Until([](const Metrics& now) { return now.Find("cpulens_container_info").size() == 1; }));
  EXPECT_TRUE(agent.Until([&](const Metrics& now) { return now.Value("cpulens_watches") == watches; }));
  EXPECT_THAT(OpenFilesOf(agent.pid()), Not(HasSubstr("brief")));
  EXPECT_TRUE(Eventually([&] { return node().StoredCgroups().size() == 1; }));
  EXPECT_THAT(node().StoredCgroups(), testing::ElementsAre(HasSubstr(steady.id())));
  EXPECT_EQ(agent.Scrape().Value("cpulens_reader_restarts_total"), 0);
  EXPECT_EQ(Occurrences(agent.log(), "\n"), 1) << agent.log();
}

}  // namespace
}  // namespace cpulens::test
