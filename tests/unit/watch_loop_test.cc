#include <fstream>

#include "unit/loop.h"

namespace cpulens::test {
namespace {

using absl::Milliseconds;
using absl::Minutes;
using absl::Seconds;

TEST_F(Loop, AProgramsOwnChoiceIsAChangeOnlyOnceItsStartIsOver) {
  StartAgent();
  Create(1);
  SetQuota(1, 2);
  Exec(1, Runtime{"go", "1.24.1"});
  for (const auto& [cpus, changes] : {std::pair{8, 0U}, {1, 0U}, {1, 0U}, {2, 1U}}) {
    readers_.processes[1].detected_runtimes[0].observed.cpus = cpus;
    RunFor(Seconds(25));
    EXPECT_EQ(RuntimeOf(1).cpus(), cpus);
    EXPECT_EQ(RuntimeOf(1).changes, changes);
  }
}

TEST_F(Loop, AGoProgramThatFollowsItsLimitsIsGivenTimeToAndPolled) {
  Create(1);
  SetQuota(1, 8);
  Exec(1, Runtime{"go", "1.26.0"});
  Observation& observed = readers_.processes[1].detected_runtimes[0].observed;
  observed.cpus = 8;
  StartAgent();
  RunFor(Minutes(5) + Seconds(1));
  SetQuota(1, 4);
  RunFor(Seconds(1));
  EXPECT_EQ(RuntimeOf(1).cpus(), 8);
  EXPECT_FALSE(HasWarning(ReportOf(1).findings));
  observed.cpus = 4;
  RunFor(Seconds(2));
  EXPECT_EQ(RuntimeOf(1).cpus(), 4);
  EXPECT_EQ(RuntimeOf(1).changes, 1U);

  // One that has set the count itself never follows.
  SetQuota(1, 1);
  RunFor(Minutes(2));
  EXPECT_THAT(KindsOf(ReportOf(1).findings), ElementsAre("exceeds_limit!"));
}

TEST_F(Loop, TheLoadIsOverTheLastMinutesAndIsLeftForOneShotCalls) {
  Launch(1, 2);
  const auto use = [&](int seconds) {
    WriteFile(CgroupOf(1) + "/cpu.stat", absl::StrCat("usage_usec ", seconds, "000000\n"));
  };
  use(1000);
  StartAgent();
  RunFor(Minutes(10) + Seconds(1));
  use(1060);
  RunFor(Minutes(1));
  const Load load = snapshot_->containers.at(0).load.value();
  EXPECT_NEAR(load.window_seconds.value(), 120, 1);
  EXPECT_NEAR(load.usage_cpus.value(), 0.5, 0.01);
  const StoredLoad stored = StateDir(files_ / "state", "").ReadLoad();
  ASSERT_EQ(stored.size(), 1U);
  EXPECT_NEAR(MeasureLoad(stored.begin()->second, std::nullopt).usage_cpus.value(), 1, 0.02);
}

// The larger of two levels' counters would stand still whenever the smaller one grows.
TEST_F(Loop, ThrottlingAddsUpOverLevelsThatTakeTurnsAndOverRestartsOfTheAgent) {
  const std::string pod = files_ / "root/sys/fs/cgroup/docker";
  Launch(1, 2);
  WriteFile(pod + "/cpu.max", "200000 100000\n");
  std::map<std::string, int> throttled = {{pod, 0}, {CgroupOf(1), 0}};
  for (int turn = 0; turn < 20; ++turn) {
    for (const auto& [cgroup, periods] : throttled) {
      WriteFile(cgroup + "/cpu.stat",
                absl::StrCat("usage_usec ", turn * 20'000'000, "\nnr_periods ", turn * 100, "\nnr_throttled ", periods,
                             "\nthrottled_usec ", periods * 50'000, "\n"));
    }
    if (loop_ && turn % 9 == 0) loop_->Finish();
    if (turn % 9 == 0) StartAgent();
    RunFor(Seconds(turn % 9 == 0 ? 1 : 10));
    const Counters& counters = snapshot_->containers.at(0).counters;
    EXPECT_EQ(counters.periods, turn * 100);
    EXPECT_EQ(counters.throttled_periods, turn * 100);
    EXPECT_NEAR(counters.throttled_seconds.value(), turn * 5, 0.001);
    throttled[turn % 2 == 0 ? pod : CgroupOf(1)] += 100;
  }
}

TEST_F(Loop, HasTheContainersOfASmallNodeReadAfreshEveryTwelveRescans) {
  Launch(1, 2);
  clock_.Pass(Minutes(5));
  StartAgent();
  RunFor(Minutes(7));
  EXPECT_EQ(readers_.asked_afresh[1], 3);
}

TEST_F(Loop, IsReadyOnceEveryContainersProcessesAreRead) {
  Launch(1, 2);
  Launch(2, 4);
  clock_.Pass(Minutes(5));
  readers_.delay = Seconds(1);
  StartAgent();
  RunFor(Milliseconds(1900));
  EXPECT_FALSE(loop_->ready());
  RunFor(Milliseconds(200));
  EXPECT_TRUE(loop_->ready());
  EXPECT_EQ(RuntimeOf(2).cpus(), 4);
  EXPECT_FALSE(RuntimeOf(2).start_watched);
}

TEST_F(Loop, BecomesReadyAlthoughItsReadersNeverCatchUp) {
  for (const int pid : {1, 2, 3}) Launch(pid, 2);
  clock_.Pass(Minutes(5));
  readers_.delay = Seconds(8);
  StartAgent();
  RunFor(Seconds(25));
  EXPECT_TRUE(loop_->ready());
}

TEST_F(Loop, ObservesAStartAndDatesAResize) {
  StartAgent();
  Create(1);
  RunFor(Milliseconds(300));
  SetQuota(1, 2);
  RunFor(Milliseconds(100));
  EXPECT_THAT(snapshot_->containers, IsEmpty());
  Exec(1);
  RunFor(Milliseconds(3600));
  SetQuota(1, 6);
  RunFor(Milliseconds(10));

  EXPECT_TRUE(RuntimeOf(1).start_watched);
  EXPECT_EQ(RuntimeOf(1).cpus_at_start, 2);
  EXPECT_EQ(RuntimeOf(1).fresh_cpus, 6);
  EXPECT_EQ(RuntimeOf(1).changed_at, At(4));
  ASSERT_EQ(loop_->Record(false).containers.at(0).facts.history.timeline.size(), 2U);
  EXPECT_TRUE(loop_->Record(false).containers.at(0).facts.history.timeline[1].seen_live);
}

TEST_F(Loop, AssumesAStartThatItWasHeldUpFor) {
  StartAgent();
  Create(1);
  RunFor(Milliseconds(10));
  SetQuota(1, 2);
  Exec(1);
  clock_.Pass(Seconds(1));
  SetQuota(1, 6);
  RunFor(Seconds(1));
  EXPECT_FALSE(RuntimeOf(1).start_watched);
}

TEST_F(Loop, PollsAYoungContainerOftenAndOnlyRescansAnOldOne) {
  StartAgent();
  Create(1);
  Exec(1, std::nullopt);
  RunFor(Seconds(61));
  Exec(1);
  RunFor(Milliseconds(2010));
  EXPECT_TRUE(RuntimeOf(1).start_watched);

  RunFor(At(175) - clock_.Now());
  readers_.asked.clear();
  RunFor(Seconds(30));
  EXPECT_THAT(readers_.asked[1], ElementsAre(At(180), At(190), At(200)));
}

TEST_F(Loop, WithoutWatchesARescanFindsAChangeButCannotDateIt) {
  Launch(1, 2);
  clock_.Pass(Minutes(5));
  StartAgent(0);
  RunFor(Seconds(1));
  SetQuota(1, 6);
  RunFor(Milliseconds(8990));
  EXPECT_EQ(ReportOf(1).limits.value().EffectiveCpus(), 2);
  RunFor(Milliseconds(20));
  EXPECT_EQ(ReportOf(1).limits.value().EffectiveCpus(), 6);
  EXPECT_FALSE(loop_->Record(false).containers.at(0).facts.history.timeline.back().seen_live);
}

TEST_F(Loop, FindsAContainerThatIsItselfTheCgroupRoot) {
  Launch(1, 2);
  Launch(2, 4);
  StartAgent(100, "/docker/" + IdOf(2));
  RunFor(Seconds(11));
  EXPECT_EQ(snapshot_->containers.size(), 1U);
  EXPECT_EQ(RuntimeOf(2).cpus(), 4);
}

TEST_F(Loop, RescansGoOnAfterTheWallClockStepsBack) {
  StartAgent();
  RunFor(Seconds(1));
  clock_.StepWallClock(-absl::Hours(1));
  RunFor(Seconds(10));
  EXPECT_EQ(snapshot_->health.last_scan, At(10 - 3600));
}

TEST_F(Loop, AContainerThatHangsTheReaderWaitsEverLongerAndCostsNoOther) {
  Launch(1, 2);
  Launch(2, 4);
  clock_.Pass(Minutes(5));
  readers_.failures[1] = Readers::Outcome::Kind::kTimeout;
  StartAgent();
  RunFor(Seconds(125));
  EXPECT_EQ(ReportOf(1).state, State::kTimeout);
  EXPECT_EQ(RuntimeOf(2).cpus(), 4);
  EXPECT_EQ(snapshot_->health.read_errors.at("timeout"), 1U);
  // The first rescans after 15, 30 and 60 seconds.
  EXPECT_THAT(readers_.asked[1], ElementsAre(At(300), At(320), At(360)));
  readers_.failures.clear();
  RunFor(Seconds(10));
  EXPECT_EQ(RuntimeOf(1).cpus(), 2);
}

TEST_F(Loop, SavesWithinHalfASecondAndTheNextAgentGoesOnFromThere) {
  StartAgent();
  Launch(1, 2);
  RunFor(Milliseconds(500));
  SetQuota(1, 6);
  RunFor(Milliseconds(500));
  EXPECT_EQ(Saved().at("/docker/" + IdOf(1)).history.timeline.size(), 2U);

  clock_.Pass(Minutes(1));
  StartAgent();
  RunFor(Seconds(1));
  EXPECT_TRUE(RuntimeOf(1).start_watched);
  EXPECT_EQ(RuntimeOf(1).cpus(), 2);
}

TEST_F(Loop, ForgetsAContainerThatEndsWhileItsReadIsInFlight) {
  StartAgent();
  Launch(1, 2);
  RunFor(Seconds(1));
  readers_.delay = Seconds(5);
  RunFor(Seconds(1));
  std::filesystem::remove_all(CgroupOf(1));
  RunFor(Seconds(6));
  EXPECT_THAT(snapshot_->containers, IsEmpty());
  EXPECT_THAT(Saved(), IsEmpty());
  EXPECT_EQ(readers_.forgotten, 1);
}

TEST_F(Loop, ProcessesThatGoMissingAreAReadErrorOnlyIfTheirContainerStays) {
  StartAgent();
  for (const int pid : {1, 2}) Launch(pid, 2);
  RunFor(Seconds(30));
  const auto lose_processes = [&](int pid) {
    readers_.processes[pid] = {.kind = ProcessFacts::Kind::kGone};
    SetQuota(pid, 2);
    RunFor(Milliseconds(500));
  };
  lose_processes(1);
  std::filesystem::remove_all(CgroupOf(1));
  RunFor(Seconds(20));
  EXPECT_THAT(snapshot_->health.read_errors, IsEmpty());
  lose_processes(2);
  RunFor(Seconds(20));
  EXPECT_THAT(snapshot_->health.read_errors, ElementsAre(testing::Pair("io", 1)));
}

TEST_F(Loop, StopsWhenToldAndSavesWhatIsPending) {
  StartAgent();
  Launch(1, 2);
  RunFor(Milliseconds(50));
  ASSERT_THAT(Saved(), IsEmpty());
  ::eventfd_write(stop_.get(), 1);
  EXPECT_FALSE(loop_->Step(absl::InfiniteDuration()));
  loop_->Finish();
  EXPECT_EQ(Saved().size(), 1U);
}

TEST_F(Loop, AnIdlePauseContainerIsAskedAboutAgainOnlyOnceALinkMakesItAWorkload) {
  const std::string pod = files_ / "root/sys/fs/cgroup/kubepods/poduid";
  const auto link = [&](int pid, const std::string& name) {
    MakeLink(files_ / absl::StrCat("root/var/log/containers/p_n_", name, "-", IdOf(pid), ".log"),
             "/var/log/pods/n_p_uid/" + name + "/0.log");
  };
  std::filesystem::create_directories(files_ / "root/var/log/containers");
  StartAgent();
  readers_.processes[1] = {.kind = ProcessFacts::Kind::kPause};
  WriteFile(pod + "/" + IdOf(1) + "/cgroup.procs", "1\n");
  RunFor(Seconds(2));
  link(2, "app");
  RunFor(Seconds(20));
  readers_.asked.clear();
  RunFor(Minutes(10));
  EXPECT_THAT(readers_.asked, IsEmpty());

  link(1, "idle");
  RunFor(Milliseconds(100));
  EXPECT_EQ(ReportOf(1).identity.container, "idle");
  RunFor(Milliseconds(400));
  EXPECT_EQ(Saved().size(), 1U);
}

// In a pod that shares its pid namespace, the pause container adopts orphans.
TEST_F(Loop, AContainerThatAnIdlePauseContainerStartedBelongsToItsWorkload) {
  Pod pod;
  std::tie(pod.pod_namespace, pod.name, pod.uid) = std::tuple("n", "p", "uid");
  pod.owner = ObjectName{"StatefulSet", "db"};
  objects_ = std::make_shared<Cluster>(Cluster{.pods = {pod}});
  readers_.processes[1] = {.kind = ProcessFacts::Kind::kPause};
  WriteFile(files_ / ("root/sys/fs/cgroup/kubepods/poduid/" + IdOf(1) + "/cgroup.procs"), "1\n");
  StartAgent();
  RunFor(Minutes(1));
  Launch(2, 2);
  readers_.processes[2].provenance = Provenance{.ancestors = {1}};
  RunFor(Seconds(1));
  EXPECT_EQ(ReportOf(2).identity.pod, "p");
  EXPECT_EQ(ReportOf(2).manifest.workload, (Workload{"StatefulSet", "db"}));
}

TEST_F(Loop, APollReadsAYoungContainersProcessesOnlyAroundItsWork) {
  StartAgent();
  Create(1);
  Exec(1, std::nullopt);
  const auto use = [&](int microseconds) {
    WriteFile(CgroupOf(1) + "/cpu.stat", absl::StrCat("usage_usec ", microseconds, "\n"));
  };
  use(5000);
  RunFor(Seconds(11));
  readers_.asked.clear();
  use(5100);
  RunFor(Seconds(4));
  EXPECT_THAT(readers_.asked, IsEmpty());
  Exec(1);
  use(6000);
  RunFor(Milliseconds(2010));
  EXPECT_TRUE(RuntimeOf(1).start_watched);
}

// With so many containers, each is read in full as seldom as any is.
class CrowdedLoop : public Loop {
 protected:
  static constexpr int kContainers = 240;

  CrowdedLoop() {
    WriteFile(parent_ + "/cpu.max", "max 100000\n");
    for (int pid = 1; pid <= kContainers; ++pid) {
      Create(pid);
      SetQuota(pid, 4);
      Exec(pid, std::nullopt);
    }
    for (const char* name : {"/cpuset.cpus.effective", "/cpu.stat"}) WriteFile(CgroupOf(2) + name, "");
    clock_.Pass(Minutes(5));
    StartAgent(1000);
    RunFor(Seconds(1));
  }

  // The event goes to the directory of the name that was opened.
  void WriteWithoutEvent(const std::string& path, const std::string& content) {
    std::filesystem::create_hard_link(path, files_ / "other-name");
    std::ofstream(files_ / "other-name") << content;
    std::filesystem::remove(files_ / "other-name");
  }

  const std::string parent_ = files_ / "root/sys/fs/cgroup/docker";
};

TEST_F(CrowdedLoop, FindsQuotasCpusetsAndCountersAtTheNextRescan) {
  WriteWithoutEvent(CgroupOf(1) + "/cpu.max", "400000 200000\n");
  WriteWithoutEvent(CgroupOf(2) + "/cpuset.cpus.effective", "0-2\n");
  RunFor(Seconds(8));
  ASSERT_EQ(ReportOf(1).limits.value().EffectiveCpus(), 4);
  RunFor(Seconds(2));
  EXPECT_EQ(ReportOf(1).limits.value().EffectiveCpus(), 2);
  EXPECT_EQ(ReportOf(2).limits.value().EffectiveCpus(), 3);

  WriteWithoutEvent(CgroupOf(2) + "/cpu.stat", "usage_usec 5000000\n");
  RunFor(Seconds(10));
  EXPECT_EQ(snapshot_->containers.at(1).counters.usage_seconds, 5);

  // An event's reading of one container does not hide the parent's change from the others.
  WriteWithoutEvent(parent_ + "/cpu.max", "100000 100000\n");
  SetQuota(3, 2);
  RunFor(Seconds(10));
  for (const auto& container : snapshot_->containers) EXPECT_EQ(container.report->limits.value().EffectiveCpus(), 1);
}

TEST_F(CrowdedLoop, ReadsEachContainersProcessesEverySixthRescanAndHardlyMore) {
  RunFor(Minutes(5));
  ASSERT_EQ(std::ssize(readers_.asked), kContainers);
  for (auto [pid, times] : readers_.asked) {
    EXPECT_LE(times.size(), 7U) << pid;
    times.push_back(clock_.Now());
    for (size_t i = 1; i < times.size(); ++i) EXPECT_LE(times[i] - times[i - 1], Seconds(60)) << pid;
  }
}

TEST_F(CrowdedLoop, HasOneContainerReadAfreshForEachRescan) {
  RunFor(Minutes(3));
  EXPECT_THAT(readers_.asked_afresh, testing::SizeIs(testing::AllOf(testing::Ge(18), testing::Le(19))));
}

TEST_F(CrowdedLoop, ObservesALateStartAtTheNextRescanByItsCpuTime) {
  RunFor(Seconds(10));
  Exec(2);
  WriteWithoutEvent(CgroupOf(2) + "/cpu.stat", "usage_usec 2000\n");
  RunFor(Seconds(10));
  EXPECT_TRUE(RuntimeOf(2).start_watched);
}

TEST_F(CrowdedLoop, AParentsLimitThatIsWrittenAgainCostsNoProcessRead) {
  for (const char* limit : {"max 100000\n", "max 100000\n"}) {
    readers_.asked.clear();
    std::ofstream(parent_ + "/cpu.max") << limit;
    RunFor(Seconds(1));
  }
  EXPECT_THAT(readers_.asked, IsEmpty());
  std::ofstream(parent_ + "/cpu.max") << "100000 100000\n";
  RunFor(Milliseconds(10));
  EXPECT_EQ(ReportOf(kContainers).limits.value().EffectiveCpus(), 1);
}

}  // namespace
}  // namespace cpulens::test
