// Real processes that are no pod's own: services, plain cgroups, and containers that a pod has started.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <unistd.h>

#include "live/fixture.h"
#include "support/fake_node.h"

namespace cpulens::test {
namespace {

class LiveUnits : public LiveTest {
 protected:
  void SetUp() override {
    NEEDS("/usr/bin/go", "golang-go");
    LiveTest::SetUp();
  }

  static std::unique_ptr<Child> StartIn(const LiveCgroup& cgroup, const Command& command,
                                        std::vector<std::string> env = {}) {
    auto child = std::make_unique<Child>(command, Launching{std::move(env), [&] { cgroup.Add(::getpid()); }});
    EXPECT_TRUE(Eventually([&] { return child->out().starts_with("go "); })) << child->err();
    return child;
  }
};

TEST_F(LiveUnits, TheAgentFollowsAService) {
  const Agent agent(node(), {{"--units", ""}});
  const LiveCgroup service(node().top() + "/search.service");
  const auto program = StartIn(service, {BuildGo("count")}, {"GOMAXPROCS=6"});
  const Labels labels = {{"container", service.path()}};
  EXPECT_TRUE(agent.Shows("cpulens_runtime_cpus", labels, 6));
  service.SetQuota(1);
  EXPECT_TRUE(agent.Shows("cpulens_container_finding", {{"kind", "exceeds_limit"}}, 1));
  EXPECT_EQ(agent.Scrape().Value("cpulens_host_pids_visible"), 1);
}

TEST_F(LiveUnits, AProcessIsExplainedWithoutItsNeighbours) {
  const LiveCgroup batch(node().top() + "/batch");
  batch.SetQuota(1);
  const auto first = StartIn(batch, {BuildGo("count")}, {"GOMAXPROCS=1"});
  const auto second = StartIn(batch, {BuildGo("count")}, {"GOMAXPROCS=6"});
  for (const auto& [child, cpus] : {std::pair{first.get(), 1}, {second.get(), 6}}) {
    const Finished done = Call({{"--inspect", absl::StrCat("pid:", child->pid())}, {"--output", "json"}});
    const json runtimes = json::parse(done.out)["containers"][0]["runtimes"];
    ASSERT_EQ(runtimes.size(), 1) << done.out;
    EXPECT_EQ(runtimes[0]["pid"], child->pid());
    EXPECT_EQ(runtimes[0]["cpus"], cpus);
    EXPECT_EQ(done.status, cpus > 1 ? 1 : 0);
  }
}

TEST_F(LiveUnits, TheAgentAttributesAnEscapedContainerAndFollowsItsStarter) {
  const Agent agent(node(), {{"--interval", "100ms"}});
  const LiveCgroup escaped(node().top() + "/" + Id('e'));
  LiveContainer builder(node(), "ci");
  builder.SetQuota(0.5);
  // Like a privileged container's engine, it sees the whole tree.
  const Child engine(
      Command{"sh", "-c", absl::StrCat(absl::StrJoin(Runc(escaped), " "), " ", BuildGo("count"), "; true")},
      {{}, [&] { builder.Add(::getpid()); }});
  MakeLink(absl::StrCat(node().root(), "/var/log/containers/ci_shop_app-", builder.id(), ".log"),
           "/var/log/pods/shop_ci_uid-ci/app/0.log");
  const Labels finding = {{"pod", "ci"}, {"container", "eeeeeeeeeeee"}, {"kind", "outside_pod_quota"}};
  EXPECT_TRUE(agent.Shows("cpulens_container_finding", finding, 1));
  builder.DropQuota();
  EXPECT_TRUE(agent.Lacks("cpulens_container_finding", finding));
  EXPECT_EQ(agent.Scrape().Value("cpulens_runtime_cpus", {{"pod", "ci"}, {"container", "eeeeeeeeeeee"}}), 2);
}

}  // namespace
}  // namespace cpulens::test
