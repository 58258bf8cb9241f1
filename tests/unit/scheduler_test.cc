// What the loop's own tests cannot easily bring about.
#include "agent/scheduler.h"

#include "unit/forecasts.h"
#include "unit/test_clock.h"

namespace cpulens::test {
namespace {

// One container with one process, which was seen to be created `age` before At(0) if that is given.
class ScheduledContainer {
 public:
  explicit ScheduledContainer(std::optional<int> age = std::nullopt)
      : container(1, At(-age.value_or(0)), age.has_value(), {}, node) {
    scheduler_.Add(container);
  }

  // Reads its cgroup in full, and returns whether a process read follows.
  bool ReadAt(double time, bool reader_stuck = false) {
    container.Update(At(time), At(time), {.limits = PodLimits(2), .groups = {{PodLimits(2), {7}}}}, false);
    scheduler_.PlanAfterFullRead(container, At(time), false);
    return !scheduler_.BeginProcessReads(At(time), reader_stuck, AnyContainer).empty();
  }

  void FinishAt(double time, const Readers::Outcome& outcome) {
    scheduler_.FinishProcessRead(container, At(time), outcome);
    scheduler_.PlanAfterProcessRead(container, At(time), container.Accept(At(time), outcome));
  }

  NodeContext node;
  WatchedContainer container;

 private:
  Scheduler scheduler_{absl::Seconds(10)};
};

TEST(Scheduler, ATimeoutIsRetriedLaterAndNotWhileAReaderHangs) {
  ScheduledContainer one;
  ASSERT_TRUE(one.ReadAt(0));
  one.FinishAt(2, {Readers::Outcome::Kind::kTimeout, {}});
  EXPECT_EQ(one.container.UpdateReport()->state, State::kTimeout);
  EXPECT_FALSE(one.ReadAt(10));
  EXPECT_FALSE(one.ReadAt(20, true));
  EXPECT_TRUE(one.ReadAt(30));
  EXPECT_EQ(one.node.read_errors.at("timeout"), 1U);
}

TEST(Scheduler, ReadsThatStaySlowGetTwoPercentOfTheReaderOnceTheStartIsOver) {
  for (const auto& [age, waits] : {std::pair{5, false}, std::pair{60, true}}) {
    ScheduledContainer one(age);
    for (const double time : {0, 1}) {
      ASSERT_TRUE(one.ReadAt(time));
      one.FinishAt(time, {Readers::Outcome::Kind::kAnswered, {1, 200, {.kind = ProcessFacts::Kind::kStarting}}});
    }
    EXPECT_EQ(one.ReadAt(10.9), !waits);
    EXPECT_EQ(one.ReadAt(11), waits);  // Without a wait, the last one is still in flight.
  }
}

}  // namespace
}  // namespace cpulens::test
