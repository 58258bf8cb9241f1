#include "agent/watched_container.h"

#include <absl/strings/match.h>

#include "cgroup/files.h"
#include "host/cpu_list.h"
#include "support/files.h"
#include "support/table.h"
#include "unit/forecasts.h"
#include "unit/test_clock.h"

namespace cpulens::test {
namespace {

// Plays the log of one container's cgroup on a real node to a WatchedContainer, as events would, with the log's own
// clock.
class TimelineReplay {
 public:
  TimelineReplay(CgroupVersion version, Runtime runtime) : runtime_(std::move(runtime)) {
    cgroup_.activity.watched = true;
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
    return *watched_.value().UpdateReport();
  }

  History history() const { return watched_.value().WallClockHistory(); }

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
    if (!watched_) {
      node_.booted = now;
      watched_.emplace(1, now, true, History(), node_);
    }
    if (row.at("event") == "value") Write(BaseName(row.at("path")), row.at("value"));
    // One log has no exec events; there the log link stands in, which comes right after.
    running_ = running_ || row.at("event") == "exec" || absl::StartsWith(row.at("path"), "/var/log");
    if (joined_ || running_) cgroup_.groups = {{*cgroup_.limits, {7}}};
    const int64_t uptime = absl::ToInt64Microseconds(now - *node_.booted);
    if (running_ && !start_) start_ = {uptime, uptime + 1};
    watched_->Update(now, now, cgroup_, true);
    if (!watched_->has_readable_processes()) return;
    watched_->BeginProcessRead(now, false);
    ProcessFacts process_facts{running_ ? ProcessFacts::Kind::kRunning : ProcessFacts::Kind::kStarting};
    if (running_) process_facts.detected_runtimes = {{.runtime = runtime_, .process = {7, 1, 1}, .start = *start_}};
    now += absl::Microseconds(10);
    watched_->Accept(now, {Readers::Outcome::Kind::kAnswered, {1, 0, process_facts}});
    watched_->Update(now, now, cgroup_, true);  // The reading that a start awaits.
  }

  Runtime runtime_;
  NodeContext node_;
  ContainerCgroup cgroup_;
  std::optional<WatchedContainer> watched_;
  std::optional<StartWindow> start_;
  bool joined_ = false;
  bool running_ = false;
};

TEST(RealTimeline, AResizeFollowsAnObservedStart) {
  const ContainerReport report = TimelineReplay(CgroupVersion::kV2, {"go", "1.25.10"}).Play("node-a", "resized");
  const RuntimeReport& go = report.runtimes.at(0);
  EXPECT_TRUE(go.start_watched);
  EXPECT_EQ(go.cpus_at_start, 2);
  EXPECT_EQ(go.cpus(), 4);
  EXPECT_EQ(go.changes, 1U);
  EXPECT_THAT(report.findings.at(0).why, HasSubstr("2026-12-25T09:06:45.066Z"));
}

TEST(RealTimeline, TheCpuManagerTakesOneCpu) {
  TimelineReplay replay(CgroupVersion::kV2, {"jvm", "11.0.15"});
  const ContainerReport jvm = replay.Play("node-a", "ignite-1000m");
  EXPECT_EQ(replay.history().timeline.size(), 2U);
  EXPECT_EQ(jvm.runtimes.at(0).cpus_at_start, 8);
  EXPECT_EQ(jvm.runtimes[0].cpus(), 7);
  EXPECT_EQ(jvm.runtimes[0].changes, 1U);
  const ContainerReport go = TimelineReplay(CgroupVersion::kV2, {"go", "1.24.13"}).Play("node-a", "node-agent-node-a");
  EXPECT_EQ(go.runtimes.at(0).cpus(), 8);
  EXPECT_EQ(go.runtimes[0].changes, 0U);
}

TEST(RealTimeline, ProvisionalSharesOf1024AreNotTheStart) {
  const ContainerReport report = TimelineReplay(CgroupVersion::kV1, {"jvm", "11.0.15"}).Play("node-b", "ignite-2000m");
  EXPECT_TRUE(report.runtimes.at(0).start_watched);
  EXPECT_EQ(report.runtimes[0].cpus_at_start, 2);
  EXPECT_EQ(report.runtimes[0].changes, 0U);
}

TEST(OneContainer, AStartDuringAStallIsObservedOnlyIfItsProcessJoinedAfterTheLastWrite) {
  for (const bool entered_after_writes : {false, true}) {
    NodeContext node;
    node.booted = At(0);
    WatchedContainer watched(1, At(0), true, {}, node);
    ContainerCgroup cgroup;
    cgroup.limits = PodLimits(0);
    cgroup.activity = {.watched = true};
    watched.Update(At(0), At(0), cgroup, true);
    cgroup.limits = PodLimits(2);
    cgroup.groups = {{PodLimits(2), {7}}};
    cgroup.activity = {.watched = true, .written = true, .entered_after_writes = entered_after_writes};
    watched.Update(At(5), At(5), cgroup, true);
    ASSERT_TRUE(watched.has_readable_processes());
    watched.BeginProcessRead(At(5), false);
    const DetectedRuntime go{.runtime = {"go", "1.26.0"}, .process = {7, 1, 1}, .start = {10'000, 5'000'000}};
    watched.Accept(At(5), {Readers::Outcome::Kind::kAnswered, {1, 0, {.detected_runtimes = {go}}}});
    cgroup.activity = {.watched = true};
    watched.Update(At(5.1), At(5.1), cgroup, true);
    EXPECT_EQ(watched.UpdateReport()->runtimes.at(0).start_watched, entered_after_writes);
  }
}

}  // namespace
}  // namespace cpulens::test
