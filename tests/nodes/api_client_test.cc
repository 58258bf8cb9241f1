// The serving agent against a stand-in for the API server, over TLS on loopback.
#include <absl/algorithm/container.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <memory>

#include "support/agent.h"
#include "support/fake_node.h"

namespace cpulens::test {
namespace {

class StandInApi : public ::testing::Test {
 protected:
  void SetUp() override {
    for (const std::string name : {"server", "stranger"}) {
      ASSERT_EQ(test::Run({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1",
                           "-nodes", "-subj", "/CN=" + name, "-addext", "subjectAltName=IP:127.0.0.1", "-keyout",
                           node_.Beside(name + ".key"), "-out", node_.Beside(name + ".crt")})
                    .status,
                0);
    }
    WriteFile(node_.Beside("token"), "first\n");
    WriteFile(node_.Beside("accepted"), "first");
    server_ = std::make_unique<Child>(
        std::vector<std::string>{"python3", DataPath("../support/api_server.py"), node_.Beside("")});
    ASSERT_TRUE(Eventually([&] { return absl::EndsWith(server_->out(), "\n"); })) << server_->err();
  }

  Flags Trusting(const std::string& authority, Flags more) const {
    more.insert({{"--kube-api", "https://127.0.0.1:" + std::to_string(std::stoi(server_->out()))},
                 {"--kube-token-file", node_.Beside("token")},
                 {"--kube-ca-file", node_.Beside(authority + ".crt")}});
    return more;
  }

  const NodeFiles node_{"node-b"};
  std::unique_ptr<Child> server_;
};

TEST_F(StandInApi, GivesTheSameAnswerAsFiles) {
  const json live = json::parse(CallOn(node_, Trusting("server", {{"--list", ""}, {"--output", "json"}})).out);
  const json files = node_.List({"--kube-objects", node_.Beside("api")});
  EXPECT_EQ(live["node"], files["node"]);
  EXPECT_EQ(ContainerOf(live, "search-6bf8cd76fb-2kq5f")["findings"],
            ContainerOf(files, "search-6bf8cd76fb-2kq5f")["findings"]);
}

TEST_F(StandInApi, AServerOfAnotherAuthorityIsRefused) {
  const Finished done = CallOn(node_, Trusting("stranger", {{"--once", ""}}));
  EXPECT_THAT(done.err, HasSubstr("certificate"));
  EXPECT_THAT(done.out, HasSubstr("cpulens_kube_api_up{node=\"node-b\"} 0"));
  EXPECT_THAT(done.out, HasSubstr("shares_read_as_unset"));
}

TEST_F(StandInApi, TheAgentFollowsARotatedTokenAndOutlastsAHungServer) {
  Agent agent(node_, Trusting("server", {{"--kube-refresh", "100ms"}, {"--interval", "10s"}}));
  EXPECT_TRUE(agent.Shows("cpulens_container_finding", {{"kind", "rewritten_on_admission"}}, 1));
  WriteFile(node_.Beside("accepted"), "second");
  EXPECT_TRUE(agent.Shows("cpulens_kube_api_up", {{"node", "node-b"}}, 0));
  WriteFile(node_.Beside("token"), "second\n");
  EXPECT_TRUE(agent.Shows("cpulens_kube_api_up", {{"node", "node-b"}}, 1));

  ::kill(server_->pid(), SIGSTOP);
  MakeLink(node_ / ("var/log/containers/late_ns_app-" + Id('a') + ".log"), "/var/log/pods/ns_late_uid/app/0.log");
  WriteFile(node_ / ("sys/fs/cgroup/cpu,cpuacct/docker/" + Id('a') + "/cgroup.procs"), "1061\n");
  EXPECT_TRUE(agent.Shows("cpulens_container_info", {{"pod", "late"}}, 1));
  EXPECT_EQ(agent.Stop(SIGTERM), 0) << agent.log();
  EXPECT_THAT(agent.log(), Not(HasSubstr("second")));
}

TEST_F(StandInApi, AnOwnerThatFailsCostsOnlyItsComparison) {
  WriteFile(node_.Beside("fault"), "owners fail");
  const Agent agent(node_, Trusting("server", {}));
  ASSERT_TRUE(agent.Until([](const Metrics& now) {
    return now.Value("cpulens_kube_api_requests_total", {{"code", "500"}}) > 0;
  }));
  const Metrics metrics = agent.Scrape();
  EXPECT_EQ(metrics.Value("cpulens_kube_api_up"), 1);
  EXPECT_EQ(metrics.Value("cpulens_container_request_cpus", {{"pod", "search-6bf8cd76fb-2kq5f"}}), 0.664);
  std::filesystem::remove(node_.Beside("fault"));
  EXPECT_TRUE(agent.Shows("cpulens_container_finding", {{"kind", "rewritten_on_admission"}}, 1));
}

TEST_F(StandInApi, PodsAreListedWhileAnOwnerIsAwaited) {
  WriteFile(node_.Beside("fault"), "owners wait");
  const Agent agent(node_, Trusting("server", {{"--kube-refresh", "100ms"}}));
  EXPECT_TRUE(agent.Shows("cpulens_container_finding", {{"kind", "rewritten_on_admission"}}, 1));
}

TEST_F(StandInApi, AJobThatRanBetweenTwoListsGetsItsCronJobEvenIfThatIsSlowToCome) {
  const std::string name = "search-6bf8cd76fb-2kq5f";
  const std::string cgroup = ContainerOf(node_.List(), name)["cgroup"]["path"];
  json with_it = json::parse(ReadFile(node_.Beside("api/pods.json")));
  json without_it = with_it;
  without_it["items"].clear();
  for (json& pod : with_it["items"]) {
    if (pod["metadata"]["name"] != name) continue;
    pod["status"]["phase"] = "Succeeded";
    pod["metadata"]["ownerReferences"] = {{{"kind", "Job"}, {"name", "report-1"}, {"controller", true}}};
  }
  WriteFile(node_.Beside("api/jobs.json"), R"({"items": [{"kind": "Job", "metadata": {"name": "report-1",
    "namespace": "staging", "ownerReferences": [{"kind": "CronJob", "name": "report", "controller": true}]},
    "spec": {"template": {"spec": {"containers": [{"name": "search"}]}}}}]})");
  const auto serve = [&](const json& pods) {
    WriteFile(node_.Beside("draft"), pods.dump());
    std::filesystem::rename(node_.Beside("draft"), node_.Beside("api/pods.json"));
  };
  serve(without_it);
  const Agent agent(node_, Trusting("server", {{"--kube-refresh", "100ms"}}));
  ASSERT_TRUE(agent.Shows("cpulens_kube_api_up", {}, 1));
  WriteFile(node_ / ("sys/fs/cgroup/cpu,cpuacct" + cgroup + "/cgroup.procs"), "");
  ASSERT_TRUE(agent.Lacks("cpulens_runtime_cpus", {{"pod", name}}));

  WriteFile(node_.Beside("fault"), "owners wait");
  serve(with_it);
  json workload;
  EXPECT_TRUE(Eventually([&] {
    workload = json::parse(agent.Get("/facts?since=1h").body)["ended"][0]["facts"]["manifest"]["workload"];
    return workload == json{{"kind", "CronJob"}, {"name", "report"}};
  })) << workload;
}

class WatchedApi : public StandInApi {
 protected:
  static constexpr const char* kName = "search-6bf8cd76fb-2kq5f";

  json Pod(const char* request) const {
    json pods = json::parse(ReadFile(node_.Beside("api/pods.json")))["items"];
    json pod = *absl::c_find_if(pods, [](const json& one) { return one["metadata"]["name"] == kName; });
    pod["spec"]["containers"][0]["resources"]["requests"]["cpu"] = request;
    return pod;
  }
  void Announce(const char* type, const json& object) const {
    std::ofstream(node_.Beside("events"), std::ios::app) << json{{"type", type}, {"object", object}} << '\n';
  }
  size_t Lists() const { return std::vector<std::string>(absl::StrSplit(server_->err(), "pods?limit")).size() - 1; }
  static testing::AssertionResult Requests(const Agent& agent, double cpus) {
    return agent.Shows("cpulens_container_request_cpus", {{"pod", kName}}, cpus);
  }
};

TEST_F(WatchedApi, EventsChangeRemoveAndAddAPodWithoutAList) {
  const Agent agent(node_, Trusting("server", {}));
  ASSERT_TRUE(agent.Shows("cpulens_container_finding", {{"kind", "rewritten_on_admission"}}, 1));
  Announce("BOOKMARK", json::object());
  Announce("MODIFIED", Pod("2"));
  EXPECT_TRUE(Requests(agent, 2));
  Announce("DELETED", Pod("2"));
  EXPECT_TRUE(agent.Lacks("cpulens_container_info", {{"workload", "Deployment/search"}}));
  Announce("ADDED", Pod("3"));
  EXPECT_TRUE(agent.Shows("cpulens_container_finding", {{"pod", kName}, {"kind", "rewritten_on_admission"}}, 1));
  Announce("MODIFIED", Pod("lots"));
  EXPECT_TRUE(agent.Lacks("cpulens_container_info", {{"workload", "Deployment/search"}}));
  EXPECT_THAT(agent.log(), HasSubstr("a pod is left out"));
  EXPECT_EQ(Lists(), 1U);
}

TEST_F(WatchedApi, AVersionThatIsGoneLeadsToAListAndANewWatch) {
  const Agent agent(node_, Trusting("server", {}));
  ASSERT_TRUE(agent.Shows("cpulens_kube_api_up", {}, 1));
  Announce("MODIFIED", Pod("2"));
  ASSERT_TRUE(Requests(agent, 2));
  Announce("ERROR", {{"kind", "Status"}, {"code", 410}});
  ASSERT_TRUE(Requests(agent, 0.664));
  Announce("MODIFIED", Pod("3"));
  EXPECT_TRUE(Requests(agent, 3));
  EXPECT_EQ(Lists(), 2U);
}

TEST_F(WatchedApi, ARefusedWatchLeavesAListAfterEachChange) {
  WriteFile(node_.Beside("fault"), "watch refused");
  const Agent agent(node_, Trusting("server", {}));
  ASSERT_TRUE(agent.Shows("cpulens_kube_api_requests_total", {{"code", "403"}}, 1));
  WriteFile(node_.Beside("api/pods.json"), json{{"items", {Pod("2")}}}.dump());
  WriteFile(node_ / ("sys/fs/cgroup/cpu,cpuacct/docker/" + Id('a') + "/cgroup.procs"), "1061\n");
  EXPECT_TRUE(Requests(agent, 2));
  EXPECT_EQ(agent.Scrape().Value("cpulens_kube_api_up"), 1);
  EXPECT_EQ(agent.Scrape().Value("cpulens_kube_api_requests_total", {{"code", "403"}}), 1);
  EXPECT_THAT(agent.log(), HasSubstr("cannot watch pods: 403"));
}

TEST_F(StandInApi, TheNextAgentHasTheOwnersWithoutAsking) {
  const Labels rewritten = {{"kind", "rewritten_on_admission"}};
  ASSERT_TRUE(Agent(node_, Trusting("server", {})).Shows("cpulens_container_finding", rewritten, 1));
  WriteFile(node_.Beside("fault"), "owners fail");
  EXPECT_TRUE(Agent(node_, Trusting("server", {})).Shows("cpulens_container_finding", rewritten, 1));
}

TEST_F(StandInApi, ATokenThatTakesCapabilitiesToReadIsReportedAtStart) {
  std::filesystem::permissions(node_.Beside("token"), std::filesystem::perms::none);
  const Finished done = CallOn(node_, Trusting("server", {{"--web.listen-address", "127.0.0.1:0"}}));
  EXPECT_EQ(done.status, 2);
  EXPECT_THAT(done.err, HasSubstr(node_.Beside("token")));
}

}  // namespace
}  // namespace cpulens::test
