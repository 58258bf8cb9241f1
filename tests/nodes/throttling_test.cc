// Which of a pod's throttling is one container's, in both cgroup versions, with and without cpu.stat.local.
#include <absl/strings/str_cat.h>

#include "support/fake_node.h"
#include "support/http.h"

namespace cpulens::test {
namespace {

// A pod and its containers each have a limit of 2.
class ThrottledPod : public testing::TestWithParam<std::tuple<bool, bool>> {
 protected:
  struct Stat {
    int periods = 0;
    int throttled = 0;
    int64_t seconds = 0;
    int64_t usage = 0;
    int64_t local = 0;
  };

  ThrottledPod() {
    node_.AddCgroup(pod_, "");
    WriteFile(node_ / "proc/uptime", "101 0\n");
  }

  void Set(const std::string& cgroup, const Stat& stat) const {
    const auto time = [&](int64_t seconds) {
      return absl::StrCat(v1_ ? "throttled_time " : "throttled_usec ", seconds * (v1_ ? 1'000'000'000 : 1'000'000),
                          "\n");
    };
    WriteFile(node_.CgroupFile(cgroup, "cpu.stat"),
              absl::StrCat(v1_ ? "" : absl::StrCat("usage_usec ", stat.usage * 1'000'000, "\n"), "nr_periods ",
                           stat.periods, "\nnr_throttled ", stat.throttled, "\n", time(stat.seconds)));
    if (v1_) WriteFile(node_.CgroupFile(cgroup, "cpuacct.usage"), absl::StrCat(stat.usage * 1'000'000'000, "\n"));
    if (has_local_) WriteFile(node_.CgroupFile(cgroup, "cpu.stat.local"), time(stat.local));
  }
  void SetPod(const Stat& stat) const { Set(pod_, stat); }

  std::string Add(char id, const Stat& stat) {
    std::string cgroup = pod_ + "/" + Id(id);
    node_.AddCgroup(cgroup);
    node_.AddLink("web", {id}, Id(id), "uid");
    Set(cgroup, stat);
    return cgroup;
  }

  void AddChild(const std::string& cgroup, const Stat& stat) {
    node_.AddCgroup(cgroup, "");
    Set(cgroup, stat);
  }

  // The load and the counters must both say so.
  void Expect(const std::map<char, std::pair<double, double>>& seconds_and_ratio) const {
    const json report = node_.List();
    for (const auto& [id, expected] : seconds_and_ratio) {
      json container = ContainerOf(report, "web", {id});
      json& counters = container["cgroup"];
      EXPECT_NEAR(container["load"]["throttled_seconds"], expected.first, 0.01) << id;
      EXPECT_NEAR(counters["throttled_seconds"], expected.first, 0.01) << id;
      EXPECT_NEAR(container["load"]["throttled_ratio"], expected.second, 0.001) << id;
      EXPECT_EQ(counters["throttled_periods"], expected.second * counters["periods"].get<double>()) << id;
    }
  }
  Metrics Scrape() const { return Metrics(node_.Call({"--once"}).out); }
  const FakeNode& node() const { return node_; }

 private:
  const bool v1_ = std::get<0>(GetParam());
  const bool has_local_ = std::get<1>(GetParam());
  const std::string pod_ = "/kubepods/burstable/poduid";
  FakeNode node_{v1_ ? "cpu,cpuacct" : ""};
};

TEST_P(ThrottledPod, WhoseQuotaRunsOutFirstThrottlesItsContainer) {
  SetPod({.periods = 1000, .throttled = 900, .seconds = 90, .usage = 190, .local = 90});
  Add('a', {.periods = 1000, .throttled = 100, .seconds = 9, .usage = 190, .local = 90});
  Expect({{'a', {90, 0.9}}});
  const Metrics scrape = Scrape();
  EXPECT_EQ(scrape.Value("cpulens_container_cpu_periods_total"), 1000);
  EXPECT_EQ(scrape.Value("cpulens_container_cpu_throttled_periods_total"), 900);
  EXPECT_EQ(scrape.Value("cpulens_container_cpu_throttled_seconds_total"), 90);
}

TEST_P(ThrottledPod, CountsOnceWhatBothLevelsHaveCounted) {
  SetPod({.periods = 1000, .throttled = 890, .seconds = 88, .usage = 190, .local = 88});
  Add('a', {.periods = 1000, .throttled = 900, .seconds = 90, .usage = 190, .local = 90});
  Expect({{'a', {90, 0.9}}});
}

TEST_P(ThrottledPod, ChargesNothingToAnIdleSidecar) {
  SetPod({.periods = 1000, .throttled = 1000, .seconds = 90, .usage = 200, .local = 90});
  Add('a', {.periods = 1000, .usage = 200, .local = 90});
  Add('b', {.periods = 1000});
  Expect({{'a', {90, 1}}, {'b', {0, 0}}});
}

TEST_P(ThrottledPod, DividesItsTimeButNotItsPeriodsAmongBusyContainers) {
  SetPod({.periods = 1000, .throttled = 1000, .seconds = 200, .usage = 200, .local = 200});
  for (const char id : {'a', 'b'}) Add(id, {.periods = 1000, .usage = 100, .local = 100});
  Expect({{'a', {100, 1}}, {'b', {100, 1}}});
}

TEST_P(ThrottledPod, KeepsItsPastFromARestartedContainerThatWorksWithinItsLimit) {
  SetPod({.periods = 6000, .throttled = 5000, .seconds = 900, .usage = 1100, .local = 900});
  Add('a', {.periods = 1000, .usage = 100});
  Expect({{'a', {0, 0}}});
}

TEST_P(ThrottledPod, ChargesARestartedContainerWithItsOwnTime) {
  SetPod({.periods = 5000, .throttled = 5000, .seconds = 500, .usage = 1000, .local = 500});
  Add('a', {.periods = 1000, .throttled = 100, .seconds = 10, .usage = 200, .local = 100});
  Expect({{'a', {100, 1}}});
}

TEST_P(ThrottledPod, LeavesCrunsInnerQuotaToItsContainer) {
  SetPod({.periods = 1000, .throttled = 100, .seconds = 9, .usage = 190, .local = 9});
  AddChild(Add('a', {.periods = 1000, .usage = 190, .local = 9}) + "/container",
           {.periods = 1000, .throttled = 900, .seconds = 90, .usage = 190, .local = 90});
  Expect({{'a', {90, 0.9}}});
}

TEST_P(ThrottledPod, StallsItsContainerWhicheverLevelCountsIt) {
  SetPod({.periods = 1000, .throttled = 1000, .seconds = 600, .usage = 200, .local = 600});
  Add('a', {.periods = 1000, .usage = 200, .local = 600});
  const Metrics scrape = Scrape();
  EXPECT_EQ(scrape.Value("cpulens_container_cpu_stalled_seconds_total"), 75);
  EXPECT_EQ(scrape.Value("cpulens_container_harm_cpus"), 1.5);
  EXPECT_EQ(scrape.Value("cpulens_container_load_state", {{"state", "at_limit"}}), 1);
}

TEST_P(ThrottledPod, ShowsACpuBurstWhereItIsSet) {
  const std::string cgroup = Add('a', {});
  EXPECT_EQ(ContainerOf(node().List(), "web")["cgroup"]["burst_cpus"], nullptr);
  WriteFile(node().CgroupFile(cgroup, std::get<0>(GetParam()) ? "cpu.cfs_burst_us" : "cpu.max.burst"), "150000\n");
  EXPECT_EQ(ContainerOf(node().List(), "web")["cgroup"]["burst_cpus"], 1.5);
  EXPECT_THAT(node().Call({"--inspect", "web"}).out, HasSubstr("quota 2, burst 1.5"));
}

TEST(Samples, NeedALiveNodeAndATimeWithinBounds) {
  const FakeNode node;
  for (const auto& [call, cause] : std::map<std::vector<std::string>, std::string>{
           {{"--inspect=web", "--sample=10s"}, "--root is a recorded one"},
           {{"--inspect=web", "--sample=10s", "--replay=a.json"}, "--replay is a recording"},
           {{"--inspect=web", "--sample=10"}, "from 1s to 10m"},
           {{"--inspect=web", "--sample=1h"}, "from 1s to 10m"},
           {{"--list", "--sample=10s"}, "--sample goes with --inspect"}}) {
    const Finished done = node.Call(call);
    EXPECT_EQ(done.status, 2);
    EXPECT_THAT(done.err, HasSubstr(cause));
  }
}

INSTANTIATE_TEST_SUITE_P(, ThrottledPod, testing::Combine(testing::Bool(), testing::Bool()), [](const auto& param) {
  return absl::StrCat(std::get<0>(param.param) ? "V1" : "V2", std::get<1>(param.param) ? "WithLocal" : "");
});

}  // namespace
}  // namespace cpulens::test
