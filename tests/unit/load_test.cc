#include "model/load.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "agent/stored.h"
#include "cgroup/files.h"
#include "formats/text/load_text.h"
#include "support/files.h"

namespace cpulens::test {
namespace {

const LoadSample kEarlier{100, 50, 10, {{0, {1000, 900, 80}}}};
const LoadSample kLater{160, 80, 13, {{0, {1600, 960, 83}}}};

TEST(Load, IsOverTheWindowOfItsSamples) {
  const Load load = MeasureLoad({kEarlier, kLater}, 1000);
  EXPECT_EQ(DescribeLoad(load), "0.50 CPUs used; throttled in 10% of periods, for 3s over all CPUs; pressure 5%");
  EXPECT_EQ(DescribeWindow(load), "over the last 1m");
}

TEST(Load, IsSinceTheStartWithoutAnEarlierSampleThatLeadsToIt) {
  LoadSample just_before = kEarlier;
  just_before.taken = 159.5;
  LoadSample before_a_reset = kEarlier;
  before_a_reset.usage_seconds = 500;
  for (const auto& samples :
       std::vector<std::vector<LoadSample>>{{kLater}, {just_before, kLater}, {before_a_reset, kLater}}) {
    const Load load = MeasureLoad(samples, 1000);
    EXPECT_EQ(DescribeLoad(load), "0.08 CPUs used; throttled in 60% of periods, for 1m23s over all CPUs; pressure 1%");
    EXPECT_EQ(DescribeWindow(load), "since the start, 16m40s ago");
  }
  EXPECT_EQ(MeasureLoad({kLater}, std::nullopt).usage_cpus, std::nullopt);
  EXPECT_EQ(DescribeLoad(MeasureLoad({{}}, 1000)), "");
}

TEST(Load, GoesByTheQuotaThatThrottlesMost) {
  const Load load = MeasureLoad({{.levels = {{0, {0, 0, 0}}, {1, {200, 100, 7}}, {2, {200, 2, 0.1}}}}}, 20);
  EXPECT_EQ(DescribeLoad(load), "throttled by a parent's quota in 50% of periods, for 7s over all CPUs");
  EXPECT_TRUE(load.throttled());
  EXPECT_FALSE(MeasureLoad({{.levels = {{0, {4, 2, 0.1}}}}}, 20).throttled()) << "a start alone does that";
}

const Quota kOneCpu{100'000};

// A container without a quota, in a pod that has one.
LoadSample InPod(double taken, double usage, std::optional<double> local, Throttling pod, double pod_usage) {
  return {
      .taken = taken, .usage_seconds = usage, .levels = {{0}, {1, pod, pod_usage, kOneCpu}}, .local_seconds = local};
}

TEST(Load, OfAWindowHasOnlyThatWindowsPartOfAParents) {
  for (const bool has_local : {false, true}) {
    const auto local = [&](double seconds) { return has_local ? std::optional(seconds) : std::nullopt; };
    const Throttling before{1000, 1000, 80};
    const Throttling after{1600, 1300, 110};
    const Load woken = MeasureLoad({InPod(100, 0, local(0), before, 100), InPod(160, 40, local(30), after, 140)}, 160);
    EXPECT_THAT(DescribeLoad(woken), testing::EndsWith("by a parent's quota in 50% of periods, for 30s over all CPUs"));
    const Load asleep =
        MeasureLoad({InPod(100, 99, local(80), before, 100), InPod(160, 99, local(80), after, 140)}, 160);
    EXPECT_EQ(DescribeLoad(asleep), "0.00 CPUs used; not throttled");
  }
}

TEST(Load, WithoutAQuotaOfItsOwnHasNoMorePeriodsThanFitItsAge) {
  const Load restarted = MeasureLoad({InPod(0, 10, 10, {100'000, 100, 10}, 5000)}, 10);
  EXPECT_EQ(restarted.periods, 100U);
  EXPECT_TRUE(restarted.throttled());
  EXPECT_FALSE(MeasureLoad({InPod(0, 5, std::nullopt, {1100, 1000, 80}, 105)}, 10).throttled()) << "that was before it";
}

TEST(Load, ThePodsCopyOfItsQuotaIsNotCalledAParents) {
  const Load load = MeasureLoad({{.levels = {{0, {100, 10, 1}, {}, kOneCpu}, {1, {100, 90, 9}, {}, kOneCpu}}}}, 10);
  EXPECT_EQ(DescribeLoad(load), "throttled in 90% of periods, for 9s over all CPUs");
}

TEST(Load, HasTheTimeOfAParentThatCannotBeSeen) {
  const Load load = MeasureLoad({{.levels = {{0}}, .local_seconds = 7}}, 20);
  EXPECT_EQ(DescribeLoad(load), "throttled by a parent's quota for 7s over all CPUs");
}

TEST(Load, IsReadInEitherVersionsUnits) {
  EXPECT_EQ(ParseCpuStat("nr_periods 9\nthrottled_time 2500000000\n").throttled_seconds, 2.5);
  EXPECT_EQ(ParseCpuStat("nr_periods 9\nthrottled_usec 2500000\n").throttled_seconds, 2.5);
  EXPECT_EQ(ParsePressure("some avg10=1.00 avg60=0.00 avg300=0.00 total=1500000\nfull avg10=0.00 total=7\n"), 1.5);
  EXPECT_EQ(ParsePressure(""), std::nullopt);
}

TEST(LoadFile, OfFormat1OpensAndAnyOtherIsAsGoodAsNone) {
  const std::string text = ReadFile(DataPath("../fuzz/corpus/load/sample"));
  const StoredLoad stored = DecodeLoad(text, "boot");
  EXPECT_EQ(MeasureLoad(stored.at({"/x", 7}), std::nullopt).throttled_ratio, 0.5);
  const StoredLoad whole = {{{"/x", 7}, {{1, 2, 3, {{1, {4, 5, 6}, 7}}, 8, Throttling{9, 10, 11}, 12}}}};
  EXPECT_EQ(DecodeLoad(EncodeLoad("boot", whole), "boot"), whole);
  EXPECT_EQ(DecodeLoad(EncodeLoad("boot", stored), "boot"), stored);
  EXPECT_THAT(DecodeLoad(text, "another boot"), testing::IsEmpty());
  EXPECT_THAT(DecodeLoad(text.substr(0, text.size() - 1), "boot"), testing::IsEmpty());
  EXPECT_THAT(DecodeLoad(R"({"format":1,"boot_id":"boot","containers":{"a":[["/x",7],[]]}})", "boot"),
              testing::IsEmpty());
}

TEST(LoadFile, WithANumberThatDoesNotFitIsAsGoodAsNone) {
  const auto decode = [](const std::string& inode, const std::string& counters) {
    return DecodeLoad(
        R"({"format":1,"boot_id":"boot","containers":[[["/x",)" + inode + "],[[10,1,null,[[" + counters + ",0.5]]]]]]}",
        "boot");
  };
  EXPECT_THAT(decode("7", "-1,9,3"), testing::SizeIs(1));
  EXPECT_THAT(decode("1e80", "0,9,3"), testing::IsEmpty());
  for (const char* counters : {"1e80,9,3", "4294967296,9,3", "0,1e80,3", "0,-9,3", "0,9,1e80", "0,9,2.5"})
    EXPECT_THAT(decode("7", counters), testing::IsEmpty()) << counters;
}

TEST(LoadFile, WithANegativeTimeIsAsGoodAsNone) {
  for (const char* sample : {"[10,-1,null,[]]", "[10,1,null,[[1,9,3,-1]]]", "[10,1,null,[[1,9,3,1,-1]]]",
                             "[10,1,null,[],null,[0,0,-1]]", "[10,1,null,[],null,null,-1]"}) {
    const std::string text = absl::StrCat(R"({"format":1,"boot_id":"boot","containers":[[["/x",7],[)", sample, "]]]}");
    EXPECT_THAT(DecodeLoad(text, "boot"), testing::IsEmpty()) << sample;
    EXPECT_THAT(DecodeLoad(absl::StrReplaceAll(text, {{"-", ""}}), "boot"), testing::SizeIs(1)) << sample;
  }
}

}  // namespace
}  // namespace cpulens::test
