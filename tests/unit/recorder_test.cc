#include "agent/recorder.h"

#include "unit/forecasts.h"
#include "unit/test_clock.h"

namespace cpulens::test {
namespace {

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

TEST(Recorder, ARuntimeThatSaysItIsOlderThanTheWatchWasNotSeenToStart) {
  for (const double began : {-60.0, 1.5}) {
    Recorder recorder = RunningShell();
    Arrival jvm = Jvm(-100, PodLimits(2));
    jvm.began = At(began);
    recorder.NoteRunning(At(2), {jvm}, true);
    EXPECT_EQ(recorder.history().starts.at(0).observed, began > 0);
  }
}

TEST(Recorder, ChangesOfTheMainCgroupLeaveAStartInASubCgroupInDoubt) {
  Limits inner = PodLimits(1);
  inner.own_levels = 2;
  for (const bool changed : {false, true}) {
    Recorder recorder = RunningShell();
    if (changed) recorder.NoteLimits(At(30), PodLimits(4), true);
    recorder.NoteRunning(At(30), {Jvm(20, inner)}, true);
    EXPECT_EQ(recorder.history().starts.at(0).observed, !changed);
    EXPECT_EQ(recorder.history().starts[0].limits, inner);
  }
}

}  // namespace
}  // namespace cpulens::test
