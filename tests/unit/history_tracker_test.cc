#include "agent/history_tracker.h"

#include "unit/forecasts.h"
#include "unit/test_clock.h"

namespace cpulens::test {
namespace {

constexpr Activity kQuiet{.watched = true};
constexpr Activity kWritten{.watched = true, .written = true};
constexpr Activity kUnwatched;

// It has read its limits between `after` and `by`.
RunningRuntime Jvm(double after, double by, const Limits& now, int pid = 7) {
  return {.runtime = "jvm", .process = {pid, 1, 1}, .start = StartBounds{At(after), At(after), At(by)}, .limits = now};
}

void Read(HistoryTracker& tracker, double time, const Limits& limits, Activity activity = kQuiet) {
  tracker.NoteReading({At(time), At(time), activity}, limits, activity.watched);
}

// A container that was seen starting, and has run a shell under a quota of 2 since second 1.
HistoryTracker RunningShell() {
  HistoryTracker tracker(At(0), true, {});
  Read(tracker, 0, PodLimits(2));
  tracker.NoteRunning(At(1), {}, true);
  return tracker;
}

// And a JVM since second 2.
HistoryTracker RunningJvm() {
  HistoryTracker tracker = RunningShell();
  tracker.NoteRunning(At(2), {Jvm(1.5, 2, PodLimits(2))}, true);
  Read(tracker, 2.1, PodLimits(2));
  return tracker;
}

TEST(HistoryTracker, DropsProvisionalValues) {
  HistoryTracker tracker(At(0), true, {});
  Read(tracker, 0, PodLimits(0, 100));
  Read(tracker, 2, PodLimits(2), kWritten);
  tracker.NoteOnlyLaunchers(At(2.5));
  tracker.NoteRunning(At(3), {Jvm(0.5, 3, PodLimits(2))}, true);
  Read(tracker, 3.1, PodLimits(2));
  const History& history = tracker.history();
  ASSERT_EQ(history.timeline.size(), 1U);
  EXPECT_TRUE(history.starts.at(0).observed);
  EXPECT_EQ(history.starts[0].limits, PodLimits(2));
}

TEST(HistoryTracker, ALateAnswerDoesNotMakeProvisionalValuesAnObservedStart) {
  HistoryTracker tracker(At(0), true, {});
  Read(tracker, 0, PodLimits(0, 100));
  Read(tracker, 0.1, PodLimits(2), kWritten);
  tracker.NoteRunning(At(3), {Jvm(0.05, 3, PodLimits(2))}, true);
  Read(tracker, 3.1, PodLimits(2));
  const RuntimeStart& start = tracker.starts().at(0);
  EXPECT_FALSE(start.observed);
  EXPECT_TRUE(start.doubted);
  EXPECT_EQ(start.limits, PodLimits(2));
}

TEST(HistoryTracker, AssumesForAProcessOlderThanTheWatch) {
  for (const bool seen_created : {false, true}) {
    HistoryTracker tracker(At(100), seen_created, {});
    Read(tracker, 100, PodLimits(2));
    tracker.NoteRunning(At(100), {Jvm(5, 100, PodLimits(2))}, true);
    Read(tracker, 101, PodLimits(2));
    EXPECT_FALSE(tracker.starts().at(0).observed);
  }
}

TEST(HistoryTracker, AStartIsObservedOnlyOnceALaterReadingFindsTheLimitsUntouched) {
  for (const bool written : {false, true}) {
    HistoryTracker tracker = RunningShell();
    tracker.NoteRunning(At(2), {Jvm(1.5, 2, PodLimits(2))}, true);
    EXPECT_FALSE(tracker.starts().at(0).observed);
    EXPECT_TRUE(tracker.LacksOnlyAReading());
    // The same value again can be a resize and back.
    Read(tracker, 5, PodLimits(2), written ? kWritten : kQuiet);
    EXPECT_EQ(tracker.starts().at(0).observed, !written);
    EXPECT_EQ(tracker.starts()[0].doubted, written);
    EXPECT_FALSE(tracker.StartPendingSince());
  }
}

TEST(HistoryTracker, AChangeAroundAStartLeavesItInDoubtUnlessTheJvmDatesItselfAfterIt) {
  for (const double began : {29.9, 30.1}) {
    HistoryTracker tracker = RunningShell();
    Read(tracker, 30, PodLimits(4), kWritten);
    tracker.NoteRunning(At(30.2), {Jvm(0.5, 30.2, PodLimits(4))}, true);
    Read(tracker, 30.3, PodLimits(4));
    EXPECT_FALSE(tracker.starts().at(0).observed);
    tracker.NoteRunning(At(31), {Jvm(began, 30.2, PodLimits(4))}, true);
    Read(tracker, 31.1, PodLimits(4));
    EXPECT_EQ(tracker.starts().at(0).observed, began > 30);
    EXPECT_EQ(tracker.starts()[0].doubted, began < 30);
  }
}

TEST(HistoryTracker, ARuntimeThatBeganAfterAChangeHasTheNewLimits) {
  HistoryTracker tracker = RunningShell();
  Read(tracker, 30, PodLimits(4), kWritten);
  tracker.NoteRunning(At(40), {Jvm(31, 40, PodLimits(4))}, true);
  Read(tracker, 40.1, PodLimits(4));
  EXPECT_TRUE(tracker.starts().at(0).observed);
  EXPECT_EQ(tracker.starts()[0].limits, PodLimits(4));
}

TEST(HistoryTracker, WithoutWatchesAStartIsAssumed) {
  HistoryTracker tracker = RunningShell();
  Read(tracker, 30, PodLimits(2), kUnwatched);
  tracker.NoteRunning(At(30), {Jvm(20, 30, PodLimits(2))}, true);
  Read(tracker, 40, PodLimits(2), kUnwatched);
  EXPECT_FALSE(tracker.starts().at(0).observed);
  EXPECT_FALSE(tracker.starts()[0].doubted);
}

TEST(HistoryTracker, AMaskThatPassesAtStartIsNotTheStartMask) {
  for (const double widened : {2.1, 60.0}) {
    HistoryTracker tracker = RunningShell();
    RunningRuntime pinned = Jvm(1.9, 2, PodLimits(2));
    pinned.pinned_cpus = 1;
    tracker.NoteRunning(At(2), {pinned}, true);
    tracker.NoteRunning(At(widened), {Jvm(1.9, 2, PodLimits(2))}, true);
    EXPECT_EQ(tracker.starts().at(0).pinned_cpus.has_value(), widened > 3);
  }
}

TEST(HistoryTracker, KeepsStartsOverARestartAndAssumesForTheGap) {
  HistoryTracker second(At(100), false, RunningJvm().history());
  Read(second, 100, PodLimits(4), kUnwatched);
  second.NoteRunning(At(100), {Jvm(1.5, 100, PodLimits(4)), Jvm(50, 100, PodLimits(4), 8)}, true);
  Read(second, 101, PodLimits(4));
  const auto& starts = second.starts();
  EXPECT_TRUE(starts.at(0).observed);
  EXPECT_EQ(starts[0].limits, PodLimits(2));
  EXPECT_FALSE(starts.at(1).observed);
}

TEST(HistoryTracker, ForgetsARuntimeOnlyWhenItIsSurelyGone) {
  HistoryTracker tracker = RunningJvm();
  tracker.NoteRunning(At(3), {}, false);
  EXPECT_EQ(tracker.starts().size(), 1U);
  tracker.NoteRunning(At(4), {}, true);
  EXPECT_THAT(tracker.starts(), IsEmpty());
}

TEST(HistoryTracker, BoundsTheTimelineAndStillCountsEveryChange) {
  HistoryTracker tracker = RunningJvm();
  const ProcessId process = tracker.starts().at(0).process;
  tracker.NoteCount("jvm", process, 2);
  for (int i = 1; i <= 1000; ++i) {
    Read(tracker, 2 + i, PodLimits(2 + i % 2), kWritten);
    tracker.NoteCount("jvm", process, 2 + i % 2);
  }
  const History& history = tracker.history();
  EXPECT_EQ(history.timeline.size(), kMaxMoments);
  EXPECT_EQ(history.timeline.front().time, At(0));
  EXPECT_EQ(history.moments_dropped, 1001 - kMaxMoments);
  EXPECT_EQ(history.starts[0].changes, 1000U);
}

TEST(HistoryTracker, TakesOverWhatAnOverlappingAgentObserved) {
  HistoryTracker old_agent = RunningJvm();
  Read(old_agent, 3, PodLimits(4), kWritten);
  HistoryTracker new_agent(At(4), false, {});
  Read(new_agent, 4, PodLimits(4), kUnwatched);
  new_agent.NoteRunning(At(4), {Jvm(1.5, 4, PodLimits(4))}, true);
  EXPECT_TRUE(new_agent.Merge(old_agent.history()));
  EXPECT_EQ(new_agent.history().timeline, old_agent.history().timeline);
  EXPECT_EQ(new_agent.starts(), old_agent.starts());
}

TEST(HistoryTracker, ChangesOfTheMainCgroupLeaveAStartInASubCgroupInDoubt) {
  Limits inner = PodLimits(1);
  inner.own_levels = 2;
  for (const bool changed : {false, true}) {
    HistoryTracker tracker = RunningShell();
    if (changed) Read(tracker, 30, PodLimits(4), kWritten);
    tracker.NoteRunning(At(30), {Jvm(20, 30, inner)}, true);
    Read(tracker, 31, PodLimits(changed ? 4 : 2));
    EXPECT_EQ(tracker.starts().at(0).observed, !changed);
    EXPECT_EQ(tracker.starts()[0].limits, inner);
  }
}

}  // namespace
}  // namespace cpulens::test
