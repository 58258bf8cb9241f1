#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "process/spin_meter.h"

namespace cpulens::test {
namespace {

constexpr double kGnuSpin = 0.005;

// In a window of 100 s.
Team TeamOf(size_t workers, ThreadWork worker, ThreadWork caller, std::optional<double> spin_seconds) {
  return {std::vector(workers, worker), caller.seconds, caller, spin_seconds};
}

TEST(Spinning, IsWhatEachWorkerUsesBeyondItsCaller) {
  EXPECT_EQ(SpinSecondsOf(TeamOf(15, {100}, {3}, std::nullopt)), 15 * 97);
  EXPECT_EQ(SpinSecondsOf(TeamOf(15, {99}, {100}, std::nullopt)), 0);
  EXPECT_EQ(SpinSecondsOf(TeamOf(1, {100, 0}, {0.1, 10}, INFINITY)), 99.9);
}

TEST(Spinning, LeavesOutANewWorkersFirstWait) {
  EXPECT_EQ(SpinSecondsOf(TeamOf(63, {0.2, 1, true}, {0.01}, std::nullopt)), 0);
}

TEST(Spinning, IsNoMoreThanTheCallerSleptWhileTheWorkerWasAwake) {
  const ThreadWork worker = {.seconds = 12, .run_delay = 88};
  for (const auto spin_seconds : {std::optional<double>(), std::optional<double>(INFINITY), std::optional(0.2)}) {
    const auto spun = [&](double callers_delay) {
      return SpinSecondsOf(TeamOf(15, worker, {.seconds = 4, .sleeps = 900, .run_delay = callers_delay}, spin_seconds));
    };
    EXPECT_EQ(spun(96), 0) << "it only gets less of the quota";
    EXPECT_EQ(spun(95), 15 * 1);
    EXPECT_EQ(spun(30), 15 * 8);
  }
}

TEST(Spinning, OfOpenMpIsNoMoreThanFitsIntoTheWaits) {
  EXPECT_DOUBLE_EQ(SpinSecondsOf(TeamOf(1, {100, 0}, {20, 20'000}, kGnuSpin)), 80) << "it never gets to sleep";
  EXPECT_DOUBLE_EQ(SpinSecondsOf(TeamOf(1, {25.1, 5000}, {0.1, 5000}, kGnuSpin)), 25) << "short loops";
  EXPECT_DOUBLE_EQ(SpinSecondsOf(TeamOf(1, {50, 500}, {0.1, 1000}, kGnuSpin)), 2.5) << "long tasks are handed out";
  EXPECT_DOUBLE_EQ(SpinSecondsOf(TeamOf(1, {100, 0}, {1, 50'000}, kGnuSpin)), 0) << "short ones keep it busy";
  EXPECT_DOUBLE_EQ(SpinSecondsOf(TeamOf(1, {50, 90'000}, {0.1, 1000}, kGnuSpin)), 0) << "its tasks wait for a disk";
  EXPECT_DOUBLE_EQ(SpinSecondsOf(TeamOf(1, {75, 0}, {25, 200}, kGnuSpin)), 1) << "an uneven loop";
  EXPECT_DOUBLE_EQ(SpinSecondsOf(TeamOf(7, {50, 9000}, {9, 9000}, 0)), 0) << "passive";
}

TEST(Spinning, LastsAsEachLibrarysVariablesSay) {
  const auto seconds = [](const char* id, std::vector<std::string> env) {
    return FindSpinner(id)->spin_seconds({.env = std::move(env)});
  };
  EXPECT_EQ(seconds("libomp", {}), 0.2);
  EXPECT_EQ(seconds("libomp", {"OMP_WAIT_POLICY= Passive"}), 0);
  EXPECT_EQ(seconds("libomp", {"OMP_WAIT_POLICY=ACTIVE"}), INFINITY);
  EXPECT_EQ(seconds("libomp", {"OMP_WAIT_POLICY=passive", "KMP_BLOCKTIME=infinite"}), INFINITY);
  EXPECT_DOUBLE_EQ(seconds("libomp", {"KMP_BLOCKTIME=30"}), 0.03);
  EXPECT_DOUBLE_EQ(seconds("libomp", {"KMP_BLOCKTIME=30us"}), 0.00003);
  EXPECT_EQ(seconds("libomp", {"KMP_BLOCKTIME=soon"}), 0);
  EXPECT_GT(seconds("libgomp", {}), 0);
  EXPECT_DOUBLE_EQ(seconds("libgomp", {"GOMP_SPINCOUNT=3M"}), 10 * seconds("libgomp", {}));
  EXPECT_EQ(seconds("libgomp", {"OMP_WAIT_POLICY=active", "GOMP_SPINCOUNT=0"}), 0);
  EXPECT_EQ(seconds("libgomp", {"GOMP_SPINCOUNT=INFINITY"}), INFINITY);
}

TEST(Spinning, IsSummedOverTheProcessesThatWasteATenth) {
  const Spinner* blas = FindSpinner("openblas");
  EXPECT_THAT(SumUpSpins({{blas, 3, 0.5, 0.6}, {blas, 3, 0.25, 0.4}, {blas, 3, 0.3, 3}}),
              testing::ElementsAre(Spin{"openblas", 6, 650, 65}));
  EXPECT_THAT(SumUpSpins({{blas, 3, 0.005, 0.01}}), testing::IsEmpty());
}

}  // namespace
}  // namespace cpulens::test
