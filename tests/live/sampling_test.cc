// What real quotas do to real programs: states, forecasts and spinning. How close the figures are is bench/gain.py's
// to say, so these hold on a busy machine too.
#include <thread>

#include "live/fixture.h"

namespace cpulens::test {
namespace {

class Sampling : public LiveTest {
 protected:
  void StartTeam(LiveContainer& container, double quota, Command arguments, const std::vector<std::string>& env) {
    container.SetQuota(quota);
    arguments.insert(arguments.begin(), BuildC("team.c", {"-fopenmp"}));
    container.Start(arguments, env);
    container.Says("team");
  }

  static std::vector<std::string> KindsIn(const json& report) {
    std::vector<std::string> kinds;
    for (const json& finding : report["findings"]) kinds.push_back(finding["kind"]);
    return kinds;
  }
};

TEST_F(Sampling, AtTheLimitGivesNoNumberAndTheAgentExportsTheStalls) {
  const Agent agent(node(), {{"--interval", "200ms"}});
  LiveContainer app(node(), "full");
  StartTeam(app, 0.1, {"100", "1", "600"}, {"OMP_NUM_THREADS=1"});
  const Finished done = Call({{"--inspect", "full"}, {"--sample", "3s"}});
  EXPECT_THAT(done.err, HasSubstr("sampling 1 container for 3s\ncpulens: sampled 2s of 3s\n"));
  EXPECT_THAT(done.out, HasSubstr("Forecast from a sample of"));
  EXPECT_THAT(done.out, HasSubstr("info throttled_by_limit"));
  EXPECT_THAT(done.out, HasSubstr("none      It was at its limit"));
  EXPECT_TRUE(agent.Until([](const Metrics& scrape) {
    const auto harm = scrape.Value("cpulens_container_harm_cpus");
    return scrape.Value("cpulens_container_load_state", {{"state", "at_limit"}}) == 1 && harm > 0.02 && harm <= 0.1 &&
           scrape.Value("cpulens_container_cpu_stalled_seconds_total") > 1;
  }));
}

TEST_F(Sampling, OfBurstsSuggestsAHigherLimit) {
  LiveContainer app(node(), "bursts");
  StartTeam(app, 0.1, {"25", "500", "600"}, {"OMP_NUM_THREADS=1"});
  json report;
  // A sample that was held up is refused.
  for (int attempt = 0; attempt < 5 && report["sample"]["forecast"].is_null(); ++attempt)
    report = Inspect(app, {{"--sample", "3s"}, {"--what-if", "limit=330m"}});
  EXPECT_EQ(report["load"]["state"], "bursts");
  EXPECT_GT(report["sample"]["suggested_limit_cpus"], 0.1) << report["sample"];
  EXPECT_THAT(report["sample"]["forecast"], testing::Contains(json{{"limit_cpus", 0.33}, {"throttled_ratio", 0}}));
}

TEST_F(Sampling, OfAContainerThatEndsSaysSo) {
  auto app = std::make_unique<LiveContainer>(node(), "short");
  StartTeam(*app, 0.5, {"5", "100", "600"}, {"OMP_NUM_THREADS=1"});
  const std::jthread ender([&] {
    std::this_thread::sleep_for(std::chrono::seconds(1));
    app.reset();
  });
  const Finished done = Call({{"--inspect", "short"}, {"--sample", "2s"}});
  EXPECT_EQ(done.status, 2);
  EXPECT_THAT(done.err, HasSubstr("has ended"));
}

TEST_F(Sampling, FindsASpinningWorkerAndItsFixEndsThat) {
  if (std::thread::hardware_concurrency() < 2) GTEST_SKIP() << "libgomp does not spin on one CPU";
  // Few jobs: on a busy machine the caller too spins in each, until its worker gets a CPU, and that hides the worker's.
  const Command few_jobs = {"0.1", "500", "600"};
  LiveContainer app(node(), "spins");
  StartTeam(app, 0.3, few_jobs, {"OMP_NUM_THREADS=2", "OMP_WAIT_POLICY=active"});
  const json report = Inspect(app, {{"--sample", "2s"}});
  ASSERT_THAT(KindsIn(report), testing::ElementsAre("pool_spins"));
  EXPECT_THAT(report["sample"]["why_not"].get<std::string>(), Not(testing::IsEmpty()));

  const json& edit = report["findings"][0]["edits"][0];
  LiveContainer fixed(node(), "fixed");
  StartTeam(fixed, 0.3, few_jobs,
            {"OMP_NUM_THREADS=2", edit["name"].get<std::string>() + "=" + edit["value"].get<std::string>()});
  EXPECT_THAT(KindsIn(Inspect(fixed, {{"--sample", "2s"}})), testing::IsEmpty());
}

TEST_F(Sampling, TakesNeitherHandedOutWorkNorEndedWorkForSpinning) {
  // Under emulation the usual number of turns takes so long that the worker does waste its time.
  LiveContainer tasks(node(), "tasks");
  StartTeam(tasks, 2, {"200", "500", "600", "hands-out"}, {"OMP_NUM_THREADS=2", "GOMP_SPINCOUNT=3000"});
  LiveContainer ended(node(), "ended");
  StartTeam(ended, 2, {"0.1", "5", "1"}, {"OMP_NUM_THREADS=2"});
  EXPECT_THAT(KindsIn(Inspect(tasks, {{"--sample", "2s"}})), testing::IsEmpty());
  EXPECT_THAT(KindsIn(Inspect(ended, {{"--sample", "1s"}})), testing::IsEmpty());
}

TEST_F(Sampling, TakesNoWorkerForSpinningWhoseCallerGetsLessOfTheCpu) {
  if (std::thread::hardware_concurrency() < 2) GTEST_SKIP() << "libgomp does not spin on one CPU";
  LiveContainer app(node(), "behind");
  StartTeam(app, 1, {"600000", "1", "1", "lags"}, {"OMP_NUM_THREADS=2", "OMP_WAIT_POLICY=active"});
  // The sample of a younger process would count from its start.
  std::this_thread::sleep_for(std::chrono::milliseconds(1200));
  EXPECT_THAT(KindsIn(Inspect(app, {{"--sample", "3s"}})), Not(testing::Contains("pool_spins")));
}

TEST_F(Sampling, WithoutALimitShowsItsThreads) {
  LiveContainer app(node(), "free");
  app.Start({BuildC("pool.c", {"-pthread"}), "work", "9", "rest"});
  app.Says("pool", 9);
  json report = Inspect(app);
  EXPECT_EQ(report["threads"], 10);
  EXPECT_EQ(report["load"]["state"], nullptr);
  EXPECT_THAT(Call({{"--inspect", "free"}}).out, HasSubstr("no limit; 10 threads on"));
  EXPECT_THAT(Call({{"--list", ""}}).out, HasSubstr("10 threads"));
}

}  // namespace
}  // namespace cpulens::test
