#include <filesystem>
#include <random>

#include "agent/state_dir.h"
#include "agent/timeline.h"
#include "host/gzip.h"
#include "support/files.h"
#include "unit/forecasts.h"

namespace cpulens::test {
namespace {

constexpr const char* kSampleBoot = "0bb9d093-cc29-4ba0-a2df-a59bf44aa55a";

// Never change this sample: it is in the form that release 0.1.0 writes.
TEST(StateFormat, Format1OpensWhole) {
  const auto stored = DecodeStateFormat1(ReadFile(DataPath("state/format-1.json")), kSampleBoot);
  ASSERT_TRUE(stored.ok()) << stored.status();
  const StoredContainer& container = stored->at("/kubepods/burstable/pod1/abc");
  EXPECT_EQ(container.inode, 4242U);
  const absl::Time start = absl::FromUnixMicros(1767607200120000);
  const History expected{
      {{start, PodLimits(2), true}, {start + absl::Seconds(60), PodLimits(0, 79, CgroupVersion::kV2, 7), false}},
      3,
      {{"jvm", {1061, 15996, 597}, start, true, PodLimits(2), 4, 5, 7}}};
  EXPECT_EQ(container.history, expected);
}

// Never change this sample either: release 0.6.0 writes the same lines, compressed.
TEST(StateFormat, Format2OpensWhole) {
  const TempDir dir;
  WriteFile(dir / "state.jsonl.gz", Gzip(ReadFile(DataPath("state/format-2.jsonl"))));
  const StoredContainers stored = StateDir(dir.path(), kSampleBoot).ReadHistories();
  ASSERT_EQ(stored.size(), 1U);
  const StoredContainers first = DecodeStateFormat1(ReadFile(DataPath("state/format-1.json")), kSampleBoot).value();
  EXPECT_EQ(stored.at("/kubepods/burstable/pod1/abc").history, first.begin()->second.history);
  EXPECT_THAT(StateDir(dir.path(), "another").ReadHistories(), IsEmpty());
}

// Nor this one, in the form of release 0.9.0.
TEST(OwnersFormat, Format1OpensWhole) {
  const Owners owners = DecodeOwners(ReadFile(DataPath("state/owners-1.json")));
  ASSERT_EQ(owners.size(), 2U);
  const Owner& logs = owners.at("DaemonSet/shop/logs");
  EXPECT_EQ(std::tie(logs.self.uid, logs.revision, logs.nodes, logs.read_by), std::tuple("logs-1", "3", 100, "0.9.0"));
  EXPECT_EQ(logs.older_pods, std::set<std::string>{"pod-1"});
  EXPECT_EQ(logs.templates.at("").containers.at(0).cpu.request, 250);
  EXPECT_EQ(logs.templates.at("").written, absl::FromUnixSeconds(1767607200));
  EXPECT_EQ(owners.at("ReplicaSet/shop/search-1").owner.value().name, "search");
}

// Nor this one.
TEST(DayFormat, Format1OpensWhole) {
  const TempDir dir;
  WriteFile(dir / "day.jsonl.gz", Gzip(ReadFile(DataPath("state/day-1.jsonl"))));
  const StoredDay day = StateDir(dir.path(), "").ReadDay();
  const absl::Time start = absl::FromUnixSeconds(1767607200);
  EXPECT_EQ(day.header.booted, start - absl::Hours(1));
  EXPECT_THAT(day.coverage.watched, ElementsAre(Interval{start, start + absl::Minutes(2)}));
  EXPECT_EQ(day.coverage.dropped_until, start);
  ASSERT_EQ(day.containers.size(), 2U);
  const LoadHistory running = day.steps.at(1).Since();
  EXPECT_EQ(running.interval(), (Interval{start, start + absl::Minutes(2)}));
  EXPECT_EQ(running.Mean().Get(LoadStep::kUsage), 0.75);
  EXPECT_EQ(running.Worst().Get(LoadStep::kStalled), 0.25);
  const RememberedContainer ended = DecodeContainerLine(day.containers.rbegin()->second);
  EXPECT_EQ(ended.inode, 7U);
  EXPECT_EQ(ended.recorded.past.ended, start + absl::Seconds(90));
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
    EXPECT_TRUE(absl::IsDataLoss(DecodeStateFormat1(text, kSampleBoot).status())) << good;
  }
}

TEST(StateFormat, AnotherBootStartsAfresh) {
  EXPECT_THAT(*DecodeStateFormat1(ReadFile(DataPath("state/format-1.json")), "another"), IsEmpty());
}

TEST(StateFormat, EveryTruncationAndAZeroPeriodAreCorrupt) {
  std::string text = ReadFile(DataPath("state/format-1.json"));
  for (size_t size = 0; size + 1 < text.size(); size += 7) {
    EXPECT_TRUE(absl::IsDataLoss(DecodeStateFormat1(text.substr(0, size), kSampleBoot).status())) << size;
  }
  text.replace(text.find("100000]"), 6, "0");
  EXPECT_TRUE(absl::IsDataLoss(DecodeStateFormat1(text, kSampleBoot).status()));
}

std::vector<std::string> FilesNamed(const TempDir& dir, const std::string& part) {
  std::vector<std::string> contents;
  for (const auto& entry : std::filesystem::directory_iterator(dir.path())) {
    if (absl::StrContains(entry.path().string(), part)) contents.push_back(ReadFile(entry.path()));
  }
  return contents;
}

bool SaveOne(StateDir& state, const std::string& path, const StoredContainer& container) {
  return state.SaveHistories({}, [&](bool /*whole*/, JournalWriter& writer) {
    writer.Add([&](JsonOut out) { EncodeStoredContainer(path, container, 0, out); });
  });
}

TEST(StateOnDisk, AnUnusableFileIsSetAsideUnchangedByTheWriterAlone) {
  for (const auto& [name, content, suffix] :
       std::vector<std::array<std::string, 3>>{{"state.json", "{\"format\":2}", ".newer-"},
                                               {"state.json", "{\"form", ".corrupt-"},
                                               {"state.jsonl.gz", Gzip("{\"format\":3}\n"), ".newer-"},
                                               {"day.jsonl.gz", "no gzip", ".corrupt-"}}) {
    const TempDir dir;
    WriteFile(dir / name, content);
    StateDir state(dir.path(), "boot");
    for (const bool is_writer : {false, true}) {
      ASSERT_TRUE(!is_writer || state.TakeOver());
      EXPECT_THAT(state.ReadHistories(), IsEmpty());
      EXPECT_THAT(state.ReadDay().containers, IsEmpty());
      EXPECT_EQ(FilesNamed(dir, suffix), std::vector<std::string>(is_writer ? 1 : 0, content)) << name;
    }
  }
}

TEST(StateOnDisk, Format1IsRemovedOnlyOnceTheJournalHasIt) {
  const TempDir dir;
  WriteFile(dir / "state.json", ReadFile(DataPath("state/format-1.json")));
  StateDir state(dir.path(), kSampleBoot);
  ASSERT_TRUE(state.TakeOver());
  const auto [path, container] = *state.ReadHistories().begin();
  EXPECT_TRUE(std::filesystem::exists(dir / "state.json"));
  ASSERT_TRUE(SaveOne(state, path, container));
  EXPECT_FALSE(std::filesystem::exists(dir / "state.json"));
  EXPECT_EQ(state.ReadHistories().at(path).history, container.history);
}

TEST(StateOnDisk, OnlyOneAgentWritesAtATime) {
  const TempDir dir;
  StateDir second(dir.path(), "boot");
  {
    StateDir first(dir.path(), "boot");
    ASSERT_TRUE(first.TakeOver());
    SaveOne(first, "/x", {});
    EXPECT_FALSE(second.TakeOver());
    EXPECT_TRUE(second.ok());
  }
  ASSERT_TRUE(second.TakeOver());
  EXPECT_TRUE(second.ReadHistories().contains("/x"));
}

// What a timeline is to be: the first moment and the latest ones, whatever changes and whenever it is saved.
TEST(StoredTimelines, HaveTheFirstAndTheLatestMomentsHoweverTheyAreSaved) {
  std::mt19937 random(28);
  Timeline timeline;
  std::vector<Moment> expected;
  StoredContainers stored;
  uint64_t saved = 0;
  for (uint64_t count = 1; count <= 400; ++count) {
    Limits limits =
        expected.empty() || random() % 8 == 0 ? PodLimits(1 + static_cast<int>(random() % 3)) : expected.back().limits;
    limits.cpuset_cpus = 2 + static_cast<int>(random() % 6);
    limits.cpuset = absl::StrCat("0-", limits.cpuset_cpus - 1);
    timeline.Add(
        expected.emplace_back(Moment{absl::FromUnixSeconds(static_cast<int64_t>(count)), limits, count % 3 == 0}));
    if (expected.size() > kMaxMoments) expected.erase(expected.begin() + 1);
    ASSERT_EQ(timeline.Moments(), expected);
    if (random() % 5 != 0 || (count > 200 && count < 290)) continue;
    const History history{expected, count - expected.size()};
    const std::string line = WriteJson([&](JsonOut out) { EncodeStoredContainer("/x", {1, history}, saved, out); });
    JsonParser().Parse(line, {}, [&](const JsonIn& in) { DecodeStateLine(in, stored); });
    ASSERT_EQ(stored.at("/x").history, history) << count;
    EXPECT_LT(line.size(), 200 * (1 + count - saved));
    saved = count;
  }
}

}  // namespace
}  // namespace cpulens::test
