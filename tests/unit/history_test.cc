#include "agent/recorder.h"

#include <absl/strings/match.h>

#include "agent/tracked.h"
#include "cgroup/files.h"
#include "host/cpu_list.h"
#include "support/files.h"
#include "support/table.h"
#include "unit/forecasts.h"

namespace cpulens::test {
namespace {

absl::Time At(double seconds) { return absl::FromUnixSeconds(1767607200) + absl::Seconds(seconds); }

Arrival Jvm(double forked, const Limits& now, int pid = 7) {
  return {.runtime = "jvm", .process = {pid, 1, 1}, .forked = At(forked), .limits = now, .will_date_itself = true};
}

// A container that was seen starting, and has run a shell under a quota of 2 since second 1.
Recorder RunningShell() {
  Recorder recorder(At(0), true, {});
  recorder.NoteLimits(At(0), PodLimits(2), true);
  recorder.NoteRunning(At(1), {}, true);
  return recorder;
}

TEST(Recorder, DropsProvisionalValues) {
  Recorder recorder(At(0), true, {});
  recorder.NoteLimits(At(0), PodLimits(0, 100), true);
  recorder.NoteNotRunning(At(1));
  recorder.NoteLimits(At(3), PodLimits(2), true);
  recorder.NoteRunning(At(3), {Jvm(0.5, PodLimits(2))}, true);
  const History& history = recorder.history();
  ASSERT_EQ(history.timeline.size(), 1U);
  EXPECT_TRUE(history.starts.at(0).observed);
  EXPECT_EQ(history.starts[0].limits, PodLimits(2));
}

TEST(Recorder, AssumesForAProcessOlderThanTheWatch) {
  for (const bool from_birth : {false, true}) {
    Recorder recorder(At(100), from_birth, {});
    recorder.NoteLimits(At(100), PodLimits(2), from_birth);
    recorder.NoteRunning(At(100), {Jvm(5, PodLimits(2))}, true);
    EXPECT_FALSE(recorder.history().starts.at(0).observed);
  }
}

TEST(Recorder, ARuntimeFoundByAChangeBeganBeforeIt) {
  for (const double forked : {0.5, 20.0}) {  // The shell exec'ed it, or forked it.
    Recorder recorder = RunningShell();
    recorder.NoteLimits(At(30), PodLimits(4), true);
    recorder.NoteRunning(At(30), {Jvm(forked, PodLimits(4))}, true);
    EXPECT_TRUE(recorder.history().starts.at(0).observed);
    EXPECT_EQ(recorder.history().starts[0].limits, PodLimits(2));
  }
}

TEST(Recorder, ALateProbeLeavesAnExecInDoubtUntilTheJvmDatesItself) {
  for (const double began : {29.9, 30.1}) {
    Recorder recorder = RunningShell();
    recorder.NoteLimits(At(30), PodLimits(4), true);
    Arrival jvm = Jvm(0.5, PodLimits(4));
    jvm.seen = At(30.2);
    recorder.NoteRunning(At(30), {jvm}, true);
    EXPECT_FALSE(recorder.history().starts.at(0).observed);
    jvm.began = At(began);
    jvm.seen = At(31);
    recorder.NoteRunning(At(31), {jvm}, true);
    EXPECT_TRUE(recorder.history().starts.at(0).observed);
    EXPECT_EQ(recorder.history().starts[0].limits, PodLimits(began < 30 ? 2 : 4));
  }
}

TEST(Recorder, ARuntimeAbsentAtAChangeBeganAfterIt) {
  Recorder recorder = RunningShell();
  recorder.NoteLimits(At(30), PodLimits(4), true);
  recorder.NoteRunning(At(30), {}, true);
  recorder.NoteRunning(At(40), {Jvm(0.5, PodLimits(4))}, true);
  EXPECT_EQ(recorder.history().starts.at(0).limits, PodLimits(4));
}

TEST(Recorder, AChangeOfUnknownTimeLeavesTheStartAssumed) {
  Recorder recorder = RunningShell();
  recorder.NoteLimits(At(30), PodLimits(4), false);
  recorder.NoteRunning(At(30), {Jvm(20, PodLimits(4))}, true);
  EXPECT_FALSE(recorder.history().starts.at(0).observed);
}

TEST(Recorder, AMaskThatPassesAtStartIsNotTheStartMask) {
  for (const double widened : {2.1, 60.0}) {
    Recorder recorder = RunningShell();
    Arrival pinned = Jvm(1.9, PodLimits(2));
    pinned.pinned_cpus = 1;
    recorder.NoteRunning(At(2), {pinned}, true);
    recorder.NoteRunning(At(widened), {Jvm(1.9, PodLimits(2))}, true);
    EXPECT_EQ(recorder.history().starts.at(0).pinned_cpus.has_value(), widened > 3);
  }
}

TEST(Recorder, KeepsStartsOverARestartAndAssumesForTheGap) {
  Recorder first = RunningShell();
  first.NoteRunning(At(2), {Jvm(1.5, PodLimits(2))}, true);
  Recorder second(At(100), false, first.history());
  second.NoteLimits(At(100), PodLimits(4), false);
  second.NoteRunning(At(100), {Jvm(1.5, PodLimits(4)), Jvm(50, PodLimits(4), 8)}, true);
  const auto& starts = second.history().starts;
  EXPECT_TRUE(starts.at(0).observed);
  EXPECT_EQ(starts[0].limits, PodLimits(2));
  EXPECT_FALSE(starts.at(1).observed);
}

TEST(Recorder, ForgetsARuntimeOnlyWhenItIsSurelyGone) {
  Recorder recorder = RunningShell();
  recorder.NoteRunning(At(2), {Jvm(1.5, PodLimits(2))}, true);
  recorder.NoteRunning(At(3), {}, false);
  EXPECT_EQ(recorder.history().starts.size(), 1U);
  recorder.NoteRunning(At(4), {}, true);
  EXPECT_THAT(recorder.history().starts, IsEmpty());
}

TEST(Recorder, BoundsTheTimelineAndStillCountsEveryChange) {
  Recorder recorder = RunningShell();
  const Arrival jvm = Jvm(1.5, PodLimits(2));
  recorder.NoteRunning(At(2), {jvm}, true);
  recorder.NoteCount("jvm", jvm.process, 2);
  for (int i = 1; i <= 1000; ++i) {
    recorder.NoteLimits(At(2 + i), PodLimits(2 + i % 2), true);
    recorder.NoteCount("jvm", jvm.process, 2 + i % 2);
  }
  const History& history = recorder.history();
  EXPECT_EQ(history.timeline.size(), kMostMoments);
  EXPECT_EQ(history.timeline.front().time, At(0));
  EXPECT_EQ(history.moments_dropped, 1001 - kMostMoments);
  EXPECT_EQ(history.starts[0].changes, 1000U);
}

TEST(Recorder, TakesOverWhatAnOverlappingAgentObserved) {
  Recorder old_agent = RunningShell();
  old_agent.NoteRunning(At(2), {Jvm(1.5, PodLimits(2))}, true);
  old_agent.NoteLimits(At(3), PodLimits(4), true);
  Recorder new_agent(At(4), false, {});
  new_agent.NoteLimits(At(4), PodLimits(4), false);
  new_agent.NoteRunning(At(4), {Jvm(1.5, PodLimits(4))}, true);
  EXPECT_TRUE(new_agent.Merge(old_agent.history()));
  EXPECT_EQ(new_agent.history().timeline, old_agent.history().timeline);
  EXPECT_EQ(new_agent.history().starts, old_agent.history().starts);
}

// Plays the log of one container's cgroup on a real node to a Tracked, as events would, with the log's own clock.
class TimelineReplay {
 public:
  TimelineReplay(CgroupVersion version, Runtime runtime) : runtime_(std::move(runtime)) {
    cgroup_.pod = PodName{"uid", Qos::kBurstable};
    cgroup_.limits = PodLimits(0, version == CgroupVersion::kV1 ? kDefaultShares : kDefaultWeight, version);
  }

  ContainerReport Play(const std::string& node, const std::string& pod) {
    const auto rows = ReadTable(DataPath("nodes/" + node + ".timeline.tsv"));
    std::string id = "no link";
    for (const Row& row : rows) {
      if (absl::StartsWith(row.at("path"), "/var/log/containers/" + pod + "_"))
        id = row.at("path").substr(row.at("path").size() - 68, 64);
    }
    for (const Row& row : rows) {
      if (absl::StrContains(row.at("path"), id)) Step(row);
    }
    return *tracked_.value().Report();
  }

 private:
  void Write(string_view file, const std::string& value) {
    Limits& limits = *cgroup_.limits;
    if (file == "cpu.max") limits.quotas[0] = *ParseCpuMax(value);
    if (file == "cpu.cfs_quota_us")
      limits.quotas[0] = value == "-1" ? std::nullopt : std::optional(Quota{std::stoi(value), 100000});
    if (file == "cpu.shares" || file == "cpu.weight") limits.share = std::stoi(value);
    if (file == "cpuset.cpus" && !value.empty()) {
      limits.cpuset = value;
      limits.cpuset_cpus = CpuList::Parse(value)->size();
    }
    joined_ = joined_ || (file == "cgroup.procs" && !value.empty());
  }

  void Step(const Row& row) {
    absl::Time now;
    ASSERT_TRUE(absl::ParseTime(absl::RFC3339_full, row.at("time"), &now, nullptr));
    if (!tracked_) tracked_.emplace(1, now, true, History(), node_);
    if (row.at("event") == "value") Write(BaseName(row.at("path")), row.at("value"));
    // One log has no exec events; there the log link stands in, which comes right after.
    running_ = running_ || row.at("event") == "exec" || absl::StartsWith(row.at("path"), "/var/log");
    if (joined_ || running_) cgroup_.groups = {{*cgroup_.limits, {7}}};
    tracked_->Update(now, cgroup_, true);
    if (!tracked_->TakeRequest(now, false)) return;
    Probe probe{running_ ? Probe::Kind::kRunning : Probe::Kind::kStarting};
    if (running_) probe.sightings = {{runtime_, {7, 1, 1}}};
    tracked_->Accept(now, {Readers::Outcome::Kind::kProbed, {1, 0, probe}});
  }

  Runtime runtime_;
  NodeContext node_;
  ContainerCgroup cgroup_;
  std::optional<Tracked> tracked_;
  bool joined_ = false;
  bool running_ = false;
};

TEST(RealTimeline, AResizeFollowsAnObservedStart) {
  const ContainerReport report = TimelineReplay(CgroupVersion::kV2, {"go", "1.25.10"}).Play("node-a", "resized");
  const RuntimeReport& go = report.runtimes.at(0);
  EXPECT_TRUE(go.start_observed);
  EXPECT_EQ(go.cpus_at_start, 2);
  EXPECT_EQ(go.cpus(), 4);
  EXPECT_EQ(go.changes, 1U);
  EXPECT_THAT(report.findings.at(0).why, HasSubstr("2026-12-25T09:06:45.066Z"));
}

TEST(RealTimeline, TheCpuManagerTakesOneCpu) {
  const ContainerReport jvm = TimelineReplay(CgroupVersion::kV2, {"jvm", "11.0.15"}).Play("node-a", "ignite-1000m");
  EXPECT_EQ(jvm.runtimes.at(0).cpus_at_start, 8);
  EXPECT_EQ(jvm.runtimes[0].cpus(), 7);
  EXPECT_EQ(jvm.timeline.size(), 2U);
  const ContainerReport go = TimelineReplay(CgroupVersion::kV2, {"go", "1.24.13"}).Play("node-a", "node-agent-node-a");
  EXPECT_EQ(go.runtimes.at(0).cpus(), 8);
  EXPECT_EQ(go.runtimes[0].changes, 0U);
}

TEST(RealTimeline, ProvisionalSharesOf1024AreNotTheStart) {
  const ContainerReport report = TimelineReplay(CgroupVersion::kV1, {"jvm", "11.0.15"}).Play("node-b", "ignite-2000m");
  EXPECT_TRUE(report.runtimes.at(0).start_observed);
  EXPECT_EQ(report.runtimes[0].cpus_at_start, 2);
  EXPECT_EQ(report.runtimes[0].changes, 0U);
}

TEST(TrackedContainer, AStartDuringAStallOfTheAgentIsAssumed) {
  for (const double woke : {0.1, 5.0}) {
    NodeContext node;
    Tracked tracked(1, At(0), true, {}, node);
    ContainerCgroup cgroup;
    cgroup.limits = PodLimits(0);
    tracked.Update(At(0), cgroup, true);
    cgroup.limits = PodLimits(2);
    cgroup.groups = {{PodLimits(2), {7}}};
    tracked.Update(At(woke), cgroup, true);
    ASSERT_TRUE(tracked.TakeRequest(At(woke), false));
    tracked.Accept(At(woke), {Readers::Outcome::Kind::kProbed, {1, 0, {.sightings = {{{"go", "1.26.0"}, {7, 1, 1}}}}}});
    EXPECT_EQ(tracked.Report()->runtimes.at(0).start_observed, woke < 1);
  }
}

TEST(TrackedContainer, ATimeoutIsRetriedLaterAndNotWhileAReaderHangs) {
  NodeContext node;
  Tracked tracked(1, At(0), false, {}, node);
  ContainerCgroup cgroup;
  cgroup.limits = PodLimits(2);
  cgroup.groups = {{PodLimits(2), {7}}};
  const auto asks = [&](double time, bool stuck) {
    tracked.Update(At(time), cgroup, false);
    return tracked.TakeRequest(At(time), stuck).has_value();
  };
  ASSERT_TRUE(asks(0, false));
  tracked.Accept(At(2), {Readers::Outcome::Kind::kTimeout, {}});
  EXPECT_EQ(tracked.Report()->state, State::kTimeout);
  EXPECT_FALSE(asks(10, false));
  EXPECT_FALSE(asks(20, true));
  EXPECT_TRUE(asks(30, false));
  EXPECT_EQ(node.read_errors.at("timeout"), 1U);
}

}  // namespace
}  // namespace cpulens::test
