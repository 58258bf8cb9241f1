#include "agent/recorder.h"

#include "unit/forecasts.h"
#include "unit/test_clock.h"

namespace cpulens::test {
namespace {

constexpr Activity kQuiet{.watched = true};
constexpr Activity kWritten{.watched = true, .written = true};
constexpr Activity kUnwatched;

// It has read its limits between `after` and `by`.
Arrival Jvm(double after, double by, const Limits& now, int pid = 7) {
  return {.runtime = "jvm", .process = {pid, 1, 1}, .start = StartBounds{At(after), At(after), At(by)}, .limits = now};
}

void Read(Recorder& recorder, double time, const Limits& limits, Activity activity = kQuiet) {
  recorder.NoteReading({At(time), At(time), activity}, limits, activity.watched);
}

// A container that was seen starting, and has run a shell under a quota of 2 since second 1.
Recorder RunningShell() {
  Recorder recorder(At(0), true, {});
  Read(recorder, 0, PodLimits(2));
  recorder.NoteRunning(At(1), {}, true);
  return recorder;
}

// And a JVM since second 2.
Recorder RunningJvm() {
  Recorder recorder = RunningShell();
  recorder.NoteRunning(At(2), {Jvm(1.5, 2, PodLimits(2))}, true);
  Read(recorder, 2.1, PodLimits(2));
  return recorder;
}

TEST(Recorder, DropsProvisionalValues) {
  Recorder recorder(At(0), true, {});
  Read(recorder, 0, PodLimits(0, 100));
  Read(recorder, 2, PodLimits(2), kWritten);
  recorder.NoteOnlyLaunchers(At(2.5));
  recorder.NoteRunning(At(3), {Jvm(0.5, 3, PodLimits(2))}, true);
  Read(recorder, 3.1, PodLimits(2));
  const History& history = recorder.history();
  ASSERT_EQ(history.timeline.size(), 1U);
  EXPECT_TRUE(history.starts.at(0).observed);
  EXPECT_EQ(history.starts[0].limits, PodLimits(2));
}

TEST(Recorder, ALateAnswerDoesNotMakeProvisionalValuesAnObservedStart) {
  Recorder recorder(At(0), true, {});
  Read(recorder, 0, PodLimits(0, 100));
  Read(recorder, 0.1, PodLimits(2), kWritten);
  recorder.NoteRunning(At(3), {Jvm(0.05, 3, PodLimits(2))}, true);
  Read(recorder, 3.1, PodLimits(2));
  const RuntimeStart& start = recorder.history().starts.at(0);
  EXPECT_FALSE(start.observed);
  EXPECT_TRUE(start.doubted);
  EXPECT_EQ(start.limits, PodLimits(2));
}

TEST(Recorder, AssumesForAProcessOlderThanTheWatch) {
  for (const bool from_birth : {false, true}) {
    Recorder recorder(At(100), from_birth, {});
    Read(recorder, 100, PodLimits(2));
    recorder.NoteRunning(At(100), {Jvm(5, 100, PodLimits(2))}, true);
    Read(recorder, 101, PodLimits(2));
    EXPECT_FALSE(recorder.history().starts.at(0).observed);
  }
}

TEST(Recorder, AStartIsObservedOnlyOnceALaterReadingFindsTheLimitsUntouched) {
  for (const bool written : {false, true}) {
    Recorder recorder = RunningShell();
    recorder.NoteRunning(At(2), {Jvm(1.5, 2, PodLimits(2))}, true);
    EXPECT_FALSE(recorder.history().starts.at(0).observed);
    EXPECT_TRUE(recorder.LacksOnlyAReading());
    // The same value again can be a resize and back.
    Read(recorder, 5, PodLimits(2), written ? kWritten : kQuiet);
    EXPECT_EQ(recorder.history().starts.at(0).observed, !written);
    EXPECT_EQ(recorder.history().starts[0].doubted, written);
    EXPECT_FALSE(recorder.AwaitsStartSince());
  }
}

TEST(Recorder, AChangeAroundAStartLeavesItInDoubtUnlessTheJvmDatesItselfAfterIt) {
  for (const double began : {29.9, 30.1}) {
    Recorder recorder = RunningShell();
    Read(recorder, 30, PodLimits(4), kWritten);
    recorder.NoteRunning(At(30.2), {Jvm(0.5, 30.2, PodLimits(4))}, true);
    Read(recorder, 30.3, PodLimits(4));
    EXPECT_FALSE(recorder.history().starts.at(0).observed);
    recorder.NoteRunning(At(31), {Jvm(began, 30.2, PodLimits(4))}, true);
    Read(recorder, 31.1, PodLimits(4));
    EXPECT_EQ(recorder.history().starts.at(0).observed, began > 30);
    EXPECT_EQ(recorder.history().starts[0].doubted, began < 30);
  }
}

TEST(Recorder, ARuntimeThatBeganAfterAChangeHasTheNewLimits) {
  Recorder recorder = RunningShell();
  Read(recorder, 30, PodLimits(4), kWritten);
  recorder.NoteRunning(At(40), {Jvm(31, 40, PodLimits(4))}, true);
  Read(recorder, 40.1, PodLimits(4));
  EXPECT_TRUE(recorder.history().starts.at(0).observed);
  EXPECT_EQ(recorder.history().starts[0].limits, PodLimits(4));
}

TEST(Recorder, WithoutWatchesAStartIsAssumed) {
  Recorder recorder = RunningShell();
  Read(recorder, 30, PodLimits(2), kUnwatched);
  recorder.NoteRunning(At(30), {Jvm(20, 30, PodLimits(2))}, true);
  Read(recorder, 40, PodLimits(2), kUnwatched);
  EXPECT_FALSE(recorder.history().starts.at(0).observed);
  EXPECT_FALSE(recorder.history().starts[0].doubted);
}

TEST(Recorder, AMaskThatPassesAtStartIsNotTheStartMask) {
  for (const double widened : {2.1, 60.0}) {
    Recorder recorder = RunningShell();
    Arrival pinned = Jvm(1.9, 2, PodLimits(2));
    pinned.pinned_cpus = 1;
    recorder.NoteRunning(At(2), {pinned}, true);
    recorder.NoteRunning(At(widened), {Jvm(1.9, 2, PodLimits(2))}, true);
    EXPECT_EQ(recorder.history().starts.at(0).pinned_cpus.has_value(), widened > 3);
  }
}

TEST(Recorder, KeepsStartsOverARestartAndAssumesForTheGap) {
  Recorder second(At(100), false, RunningJvm().history());
  Read(second, 100, PodLimits(4), kUnwatched);
  second.NoteRunning(At(100), {Jvm(1.5, 100, PodLimits(4)), Jvm(50, 100, PodLimits(4), 8)}, true);
  Read(second, 101, PodLimits(4));
  const auto& starts = second.history().starts;
  EXPECT_TRUE(starts.at(0).observed);
  EXPECT_EQ(starts[0].limits, PodLimits(2));
  EXPECT_FALSE(starts.at(1).observed);
}

TEST(Recorder, ForgetsARuntimeOnlyWhenItIsSurelyGone) {
  Recorder recorder = RunningJvm();
  recorder.NoteRunning(At(3), {}, false);
  EXPECT_EQ(recorder.history().starts.size(), 1U);
  recorder.NoteRunning(At(4), {}, true);
  EXPECT_THAT(recorder.history().starts, IsEmpty());
}

TEST(Recorder, BoundsTheTimelineAndStillCountsEveryChange) {
  Recorder recorder = RunningJvm();
  const ProcessId process = recorder.history().starts.at(0).process;
  recorder.NoteCount("jvm", process, 2);
  for (int i = 1; i <= 1000; ++i) {
    Read(recorder, 2 + i, PodLimits(2 + i % 2), kWritten);
    recorder.NoteCount("jvm", process, 2 + i % 2);
  }
  const History& history = recorder.history();
  EXPECT_EQ(history.timeline.size(), kMaxMoments);
  EXPECT_EQ(history.timeline.front().time, At(0));
  EXPECT_EQ(history.moments_dropped, 1001 - kMaxMoments);
  EXPECT_EQ(history.starts[0].changes, 1000U);
}

TEST(Recorder, TakesOverWhatAnOverlappingAgentObserved) {
  Recorder old_agent = RunningJvm();
  Read(old_agent, 3, PodLimits(4), kWritten);
  Recorder new_agent(At(4), false, {});
  Read(new_agent, 4, PodLimits(4), kUnwatched);
  new_agent.NoteRunning(At(4), {Jvm(1.5, 4, PodLimits(4))}, true);
  EXPECT_TRUE(new_agent.Merge(old_agent.history()));
  EXPECT_EQ(new_agent.history().timeline, old_agent.history().timeline);
  EXPECT_EQ(new_agent.history().starts, old_agent.history().starts);
}

TEST(Recorder, ChangesOfTheMainCgroupLeaveAStartInASubCgroupInDoubt) {
  Limits inner = PodLimits(1);
  inner.own_levels = 2;
  for (const bool changed : {false, true}) {
    Recorder recorder = RunningShell();
    if (changed) Read(recorder, 30, PodLimits(4), kWritten);
    recorder.NoteRunning(At(30), {Jvm(20, 30, inner)}, true);
    Read(recorder, 31, PodLimits(changed ? 4 : 2));
    EXPECT_EQ(recorder.history().starts.at(0).observed, !changed);
    EXPECT_EQ(recorder.history().starts[0].limits, inner);
  }
}

}  // namespace
}  // namespace cpulens::test
