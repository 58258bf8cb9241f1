// Pools from /proc to the finding, on a made-up node that is larger than this machine.
#include <absl/strings/str_cat.h>

#include "support/fake_node.h"

namespace cpulens::test {
namespace {

// One container with a limit of 2.
class NodeWithPool : public FakeNode {
 public:
  NodeWithPool(int cpus, int threads, const char* state) {
    WriteFile(*this / "sys/devices/system/cpu/online", absl::StrCat("0-", cpus - 1, "\n"));
    for (int cpu = 0; cpu < cpus; ++cpu) {
      WriteFile(*this / absl::StrCat("sys/devices/system/cpu/cpu", cpu, "/topology/thread_siblings_list"),
                absl::StrCat(cpu / 2 * 2, "-", cpu / 2 * 2 + 1, "\n"));
    }
    const int pid = AddCgroup(cgroup_);
    const auto stat = absl::StrCat(" (app) ", state, " 1 1 1 0 -1 0 0 0 0 0 0 0 0 0 20 0 ", threads, " 0 100 4096\n");
    WriteFile(*this / absl::StrCat("proc/", pid, "/stat"), absl::StrCat(pid, stat));
    for (int i = 0; i < threads; ++i) {
      const std::string task = *this / absl::StrCat("proc/", pid, "/task/", pid + i);
      WriteFile(task + "/comm", absl::StrCat("shard-", i, "\n"));
      if (*state == 'R') WriteFile(task + "/stat", absl::StrCat(pid + i, stat));
    }
  }

  void Throttle() const { WriteFile(CgroupFile(cgroup_, "cpu.stat"), "nr_periods 100\nnr_throttled 50\n"); }
  json Container() const { return List().at("containers").at(0); }

 private:
  const std::string cgroup_ = "/docker/" + Id('a');
};

TEST(PoolOnANode, IsHeldAgainstItsCpusAndItsCores) {
  for (const auto& [cpus, words] : {std::pair{36, "the node's 36 CPUs"}, {72, "the node's 36 cores"}}) {
    json container = NodeWithPool(cpus, 36, "S").Container();
    EXPECT_THAT(Warnings(container), ElementsAre("pool_exceeds_limit"));
    EXPECT_THAT(container["findings"][0]["why"], HasSubstr(absl::StrCat("(shard-N, 36 threads) that fits ", words)));
  }
}

TEST(PoolOnANode, OfAUsualSizeWarnsOnlyIfItRunsAndIsThrottled) {
  for (const char* state : {"S", "R"}) {
    const NodeWithPool node(16, 16, state);
    EXPECT_EQ(node.Container()["findings"][0]["severity"], "info");
    node.Throttle();
    EXPECT_EQ(node.Container()["findings"][0]["severity"], *state == 'R' ? "warning" : "info");
  }
}

TEST(PoolOnANode, BeyondTheBoundIsAProblemOfItsContainer) {
  json container = NodeWithPool(8, 16385, "S").Container();
  EXPECT_EQ(container["state"], "ok");
  EXPECT_EQ(container["problems"][0]["reason"], "too_many");
  EXPECT_EQ(container["pools"], json::array());
}

}  // namespace
}  // namespace cpulens::test
