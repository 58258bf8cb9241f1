// The agent's memory of the last day, on the tests' clock.
#include <sys/resource.h>

#include <csignal>

#include "formats/text/text.h"
#include "pipeline/pipeline.h"
#include "unit/loop.h"

namespace cpulens::test {
namespace {

using absl::Hours;
using absl::Minutes;
using absl::Seconds;

// No file can grow while it lasts, as on a full disk.
class FullDisk {
 public:
  explicit FullDisk(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    ::getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{bytes, before_.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &limit);
  }
  FullDisk(const FullDisk&) = delete;
  FullDisk& operator=(const FullDisk&) = delete;
  ~FullDisk() {
    ::setrlimit(RLIMIT_FSIZE, &before_);
    static_cast<void>(std::signal(SIGXFSZ, handler_));
  }

 private:
  rlimit before_{};
  sighandler_t handler_;
};

class Day : public Loop {
 protected:
  struct Work {
    double cpus = 0;
    double throttled = 0;  // The share of periods. In each of them 4 CPUs wait for 3/4 of it.
  };

  Day() { interval_ = Seconds(30); }

  // A Go program that counts 8 CPUs under a limit of 1.
  void Start(int pid) {
    Create(pid);
    SetQuota(pid, 1);
    Exec(pid, Runtime{"go", "1.24.1"});
    Count(pid, {}, absl::ZeroDuration());
  }

  void Count(int pid, Work work, absl::Duration time) {
    auto& [usage, periods, throttled] = counters_[pid];
    usage += absl::ToInt64Microseconds(work.cpus * time);
    periods += time / absl::Milliseconds(100);
    throttled += work.throttled * time / absl::Milliseconds(100);
    WriteFile(CgroupOf(pid) + "/cpu.stat",
              absl::StrCat("usage_usec ", usage, "\nnr_periods ", periods, "\nnr_throttled ", throttled,
                           "\nthrottled_usec ", throttled * 300'000, "\n"));
  }

  // The counters are right at each rescan.
  void Run(int pid, Work work, absl::Duration time) {
    for (; time > absl::ZeroDuration(); time -= interval_) {
      RunFor(interval_ - Seconds(1));
      Count(pid, work, interval_);
      RunFor(Seconds(1));
    }
  }

  void Restart(absl::Duration pause = absl::ZeroDuration()) {
    loop_->Finish();
    clock_.Pass(pause);
    StartAgent();
    RunFor(absl::Milliseconds(500));
  }

  // As a user gets it: through a recording.
  Result Since(absl::Duration since) {
    auto document = RecordingDecoder(DecodeDetails, true).Read(EncodeRecording(loop_->Record(true)));
    Pipeline pipeline({.layout = Layout::kExplanation, .filter = {.since = since}});
    pipeline.TakeNode({}, std::get<Recording>(*std::move(document)));
    return std::move(pipeline).Finish({}).value();
  }

  double SecondsKnown() { return Since(Hours(24)).containers.at(0).load->window_seconds.value(); }
  std::string DayFile() const { return files_ / "state/day.jsonl.gz"; }

  std::map<int, std::array<int64_t, 3>> counters_;
};

TEST_F(Day, GivesTheRightWindowAndTheWorstMomentAlsoAfterARestart) {
  Start(1);
  StartAgent();
  Run(1, {1, 1}, Hours(1));  // This is over a day ago in the end.
  Run(1, {0.2}, Hours(16));
  Run(1, {0.7, 0.4}, Minutes(30));
  Run(1, {1, 0.8}, Minutes(5));
  Restart();
  Run(1, {0.7, 0.4}, Minutes(25));
  Run(1, {0.2}, Hours(8));

  const Result day = Since(Hours(24));
  const Result::Container& container = day.containers.at(0);
  EXPECT_NEAR(container.load->window_seconds.value(), 86400, 1);
  EXPECT_NEAR(container.load->usage_cpus.value(), (23 * 60 * 0.2 + 55 * 0.7 + 5) / 1440, 0.001);
  EXPECT_NEAR(container.load->stalled_ratio.value(), 0.75 * (55 * 0.4 + 5 * 0.8) / 1440, 0.0002);
  const WorstStep& worst = container.window.worst.value();
  EXPECT_EQ(worst.interval, (Interval{At(17.5 * 3600), At(17.5 * 3600 + 300)}));
  EXPECT_EQ(worst.load.state, LoadState::kAtLimit);
  EXPECT_NEAR(worst.load.stalled_ratio.value(), 0.6, 0.03);
  EXPECT_LE(container.past.load_history.steps().size(), 301U);
  const std::string text = ExplanationText(day, {});
  EXPECT_THAT(text, HasSubstr("worst     5m from 2026-01-06T03:30Z: at_limit"));
  EXPECT_THAT(text, HasSubstr("stalls    ▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁"));
  EXPECT_THAT(text, HasSubstr("█"));
  EXPECT_THAT(text, HasSubstr("The history goes back 24h, to 2026-01-05T12:00Z."));

  const Load night = Since(Hours(9)).containers.at(0).load.value();
  EXPECT_EQ(night.state, LoadState::kQuiet);
  EXPECT_NEAR(night.stalled_ratio.value(), 0.75 * (55 * 0.4 + 5 * 0.8) / 540, 0.001);
  EXPECT_EQ(Since(Hours(7)).containers.at(0).load->stalled_ratio, 0);
}

TEST_F(Day, RemembersAJobAsItWasBeforeItBeganToEnd) {
  StartAgent();
  Start(1);
  Run(1, {1, 0.8}, Minutes(3));
  Exec(1, std::nullopt);
  readers_.processes[1].detected_runtimes.clear();  // Its shell goes on for a moment.
  SetQuota(1, 1);
  RunFor(Seconds(1));
  WriteFile(CgroupOf(1) + "/cgroup.procs", "");
  RunFor(Seconds(1));
  std::filesystem::remove_all(CgroupOf(1));
  RunFor(Hours(1));
  EXPECT_THAT(snapshot_->containers, IsEmpty());
  EXPECT_THAT(loop_->Record(false).containers, IsEmpty());
  Restart();

  const Result result = Since(Hours(2));
  ASSERT_EQ(result.containers.size(), 1U);
  const Result::Container& job = result.containers[0];
  EXPECT_LT(absl::AbsDuration(job.past.ended.value() - At(181)), Seconds(1));
  EXPECT_LT(absl::AbsDuration(job.past.started.value() - At(0)), Seconds(1));
  EXPECT_NEAR(job.load->usage_cpus.value(), 1, 0.02);
  EXPECT_THAT(KindsOf(job.report->findings), ElementsAre("exceeds_limit!"));
  EXPECT_THAT(Since(Minutes(50)).containers, IsEmpty());
  RunFor(Hours(23) + Minutes(2));
  EXPECT_THAT(loop_->Record(true).containers, IsEmpty());
}

TEST_F(Day, DoesNotBlameAServiceForAProgramThatOnlyPreparedIt) {
  StartAgent();
  Start(1);
  Run(1, {1}, Minutes(1));
  readers_.processes[1].detected_runtimes.clear();
  Run(1, {1}, Minutes(10));
  std::filesystem::remove_all(CgroupOf(1));
  RunFor(Seconds(1));
  EXPECT_THAT(Since(Hours(1)).containers.at(0).report->runtimes, IsEmpty());
}

TEST_F(Day, HasAContainerThatEndedWhileNoAgentRanAndNamesTheGap) {
  StartAgent();
  Start(1);
  Run(1, {1, 0.8}, Minutes(10));
  RunFor(Seconds(1));
  loop_.reset();  // It is killed.
  std::filesystem::remove_all(CgroupOf(1));
  clock_.Pass(Hours(2));
  StartAgent();
  RunFor(Seconds(1));
  const Result result = Since(Hours(24));
  EXPECT_THAT(KindsOf(result.containers.at(0).report->findings), ElementsAre("exceeds_limit!"));
  EXPECT_NEAR(SecondsKnown(), 600, 1);
  EXPECT_THAT(absl::StrReplaceAll(ExplanationText(result, {}), {{"\n", " "}}),
              HasSubstr("goes back only 2h10m, to 2026-01-05T10:00Z. No agent watched from 2026-01-05T10:10Z to "
                        "2026-01-05T12:10Z."));
}

TEST_F(Day, BridgesAShortPauseBetweenAgentsButNotALongOne) {
  Start(1);
  StartAgent();
  Run(1, {0.5}, Minutes(10));
  Count(1, {0.5}, Minutes(2));
  Restart(Minutes(2));
  EXPECT_NEAR(SecondsKnown(), 720, 1);
  Count(1, {1}, Hours(1));
  Restart(Hours(1));
  EXPECT_NEAR(SecondsKnown(), 720, 1);
  EXPECT_NEAR(Since(Hours(24)).containers.at(0).load->usage_cpus.value(), 0.5, 0.01);
}

TEST_F(Day, FollowsStepsOfTheWallClockAlsoWhileNoAgentRuns) {
  Start(1);
  StartAgent();
  Run(1, {0.5}, Minutes(10));
  clock_.StepWallClock(Hours(30));
  Run(1, {0.5}, Minutes(10));
  clock_.StepWallClock(-Hours(40));
  Restart();
  Run(1, {0.5}, Minutes(10));
  EXPECT_NEAR(Since(Hours(1)).containers.at(0).load->window_seconds.value(), 1800, 2);
  EXPECT_EQ(Since(Hours(1)).nodes[0].coverage->watched.size(), 1U);
}

TEST_F(Day, LosesNoMoreThanTheLastStepOfAFileThatIsTornInItsLastWrite) {
  Start(1);
  StartAgent();
  Run(1, {0.5}, Minutes(29));
  RunFor(Seconds(1));
  const size_t before = ReadFile(DayFile()).size();
  Run(1, {0.5}, Minutes(1));
  loop_.reset();
  const std::string whole = ReadFile(DayFile());
  ASSERT_GT(whole.size(), before);
  for (size_t size = before; size <= whole.size(); size += 13) {
    for (const size_t zeros : {0, 100}) {
      WriteFile(DayFile(), whole.substr(0, size) + std::string(zeros, 0));
      const StoredDay day = StateDir(files_ / "state", "").ReadDay();
      EXPECT_GE(day.steps.begin()->second.Since().Mean().seconds(), 29 * 60 - 1) << size;
    }
  }
}

TEST_F(Day, KeepsItsFileWholeOnAFullDiskAndCatchesUpAfterwards) {
  Start(1);
  StartAgent();
  Run(1, {0.5}, Minutes(20));
  RunFor(Seconds(1));
  const std::string before = ReadFile(DayFile());
  {
    const FullDisk full(before.size() + 10);
    Run(1, {0.5}, Minutes(20));
  }
  EXPECT_EQ(loop_->Health().state_file_ok, false);
  EXPECT_EQ(ReadFile(DayFile()), before);
  Run(1, {0.5}, Minutes(1));
  EXPECT_EQ(loop_->Health().state_file_ok, true);
  StartAgent();
  RunFor(Seconds(1));
  EXPECT_NEAR(SecondsKnown(), 41 * 60, 2);
}

TEST_F(Day, WritesOnlyWhatANewContainerAdds) {
  for (int pid = 1; pid <= 40; ++pid) Start(pid);
  StartAgent();
  RunFor(Minutes(10) + Seconds(5));
  const std::string histories = ReadFile(files_ / "state/state.jsonl.gz");
  const std::string day = ReadFile(DayFile());
  Start(41);
  RunFor(Seconds(2));
  std::filesystem::remove_all(CgroupOf(41));
  RunFor(Seconds(2));
  for (const auto& [before, after] :
       {std::pair(histories, ReadFile(files_ / "state/state.jsonl.gz")), std::pair(day, ReadFile(DayFile()))}) {
    EXPECT_TRUE(after.starts_with(before));
    EXPECT_THAT(after.size() - before.size(), testing::AllOf(testing::Gt(0), testing::Lt(2000)));
  }
}

TEST_F(Day, DoesNotHoldTheThrottlingOfAnEarlierLimitAgainstThePresentOne) {
  Create(1);
  SetQuota(1, 1);
  Exec(1, std::nullopt);
  Count(1, {}, absl::ZeroDuration());
  StartAgent();
  Run(1, {1, 0.8}, Hours(1));
  EXPECT_THAT(KindsOf(Since(Hours(2)).containers.at(0).report->findings), ElementsAre("throttled_by_limit"));
  RunFor(absl::Milliseconds(100));
  SetQuota(1, 4);
  Run(1, {1}, Hours(1));
  const Result::Container container = Since(Hours(2)).containers.at(0);
  EXPECT_THAT(container.report->findings, IsEmpty());
  EXPECT_EQ(container.window.worst->load.state, LoadState::kAtLimit);
  EXPECT_NEAR(HarmOf(*container.report, container.load).cpus, 0.3, 0.02);
}

}  // namespace
}  // namespace cpulens::test
