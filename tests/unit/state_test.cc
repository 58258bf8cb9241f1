#include <filesystem>

#include "agent/state_file.h"
#include "support/files.h"
#include "unit/forecasts.h"

namespace cpulens::test {
namespace {

constexpr const char* kSampleBoot = "0bb9d093-cc29-4ba0-a2df-a59bf44aa55a";

// Never change this sample: it is in the form that release 0.1.0 writes.
TEST(StateFormat, Format1OpensWhole) {
  const auto stored = DecodeState(ReadFile(DataPath("state/format-1.json")), kSampleBoot);
  ASSERT_TRUE(stored.ok()) << stored.status();
  const StoredContainer& container = stored->at("/kubepods/burstable/pod1/abc");
  EXPECT_EQ(container.inode, 4242U);
  const absl::Time start = absl::FromUnixMicros(1767607200120000);
  const History expected{
      {{start, PodLimits(2), true}, {start + absl::Seconds(60), PodLimits(0, 79, CgroupVersion::kV2, 7), false}},
      3,
      {{"jvm", {1061, 15996, 597}, start, true, PodLimits(2), 4, 5, 7}}};
  EXPECT_EQ(container.history, expected);
  const std::string again = EncodeStoredContainer("/x", 1, expected);
  EXPECT_EQ(DecodeState(EncodeState("boot", {again}), "boot")->at("/x").history, expected);
}

// After a rollback, release 0.1.0 reads what this one wrote.
TEST(StateFormat, IsWrittenAsRelease010WroteIt) {
  const std::string text = ReadFile(DataPath("state/format-1.json"));
  const auto [path, container] = *DecodeState(text, kSampleBoot).value().begin();
  EXPECT_EQ(EncodeState(kSampleBoot, {EncodeStoredContainer(path, container.inode, container.history)}), text);
}

TEST(StateFormat, AMissingKeyOrAValueOutOfRangeIsCorrupt) {
  for (const auto& [good, bad] : std::map<std::string, std::string>{{R"("observed":true,)", ""},
                                                                    {R"("format":1)", R"("format":0)"},
                                                                    {R"("cgroup":2)", R"("cgroup":3)"},
                                                                    {R"("pid":1061)", R"("pid":0)"},
                                                                    {R"("time_us":)", R"("time_us":-)"},
                                                                    {R"("cpuset":"0-7")", R"("cpuset":"")"},
                                                                    {"[200000,100000]", "[200000]"}}) {
    std::string text = ReadFile(DataPath("state/format-1.json"));
    text.replace(text.find(good), good.size(), bad);
    EXPECT_TRUE(absl::IsDataLoss(DecodeState(text, kSampleBoot).status())) << good;
  }
}

TEST(StateFormat, AnotherBootStartsAfresh) {
  EXPECT_THAT(*DecodeState(ReadFile(DataPath("state/format-1.json")), "another"), IsEmpty());
}

TEST(StateFormat, EveryTruncationAndAZeroPeriodAreCorrupt) {
  std::string text = ReadFile(DataPath("state/format-1.json"));
  for (size_t size = 0; size + 1 < text.size(); size += 7) {
    EXPECT_TRUE(absl::IsDataLoss(DecodeState(text.substr(0, size), kSampleBoot).status())) << size;
  }
  text.replace(text.find("100000]"), 6, "0");
  EXPECT_TRUE(absl::IsDataLoss(DecodeState(text, kSampleBoot).status()));
}

TEST(StateFileOnDisk, AnUnusableFileIsSetAsideUnchanged) {
  for (const auto& [content, suffix] : {std::pair{"{\"format\":2}", ".newer-"}, std::pair{"{\"form", ".corrupt-"}}) {
    const TempDir dir;
    WriteFile(dir / "state.json", content);
    StateFile state(dir.path(), "boot");
    EXPECT_THAT(state.Read(false), IsEmpty());
    ASSERT_TRUE(state.TakeOver());
    state.Write({});
    std::vector<std::string> kept;
    for (const auto& entry : std::filesystem::directory_iterator(dir.path())) {
      if (entry.path().string().find(suffix) != std::string::npos) kept.push_back(ReadFile(entry.path()));
    }
    EXPECT_THAT(kept, ElementsAre(content));
  }
}

TEST(StateFileOnDisk, OnlyOneAgentWritesAtATime) {
  const TempDir dir;
  StateFile second(dir.path(), "boot");
  {
    StateFile first(dir.path(), "boot");
    ASSERT_TRUE(first.TakeOver());
    first.Write({EncodeStoredContainer("/x", 1, {})});
    EXPECT_FALSE(second.TakeOver());
    EXPECT_TRUE(second.ok());
  }
  EXPECT_TRUE(second.TakeOver().value().contains("/x"));
}

}  // namespace
}  // namespace cpulens::test
