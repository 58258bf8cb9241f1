// The serving agent against a stand-in for the API server, over TLS on loopback.
#include <absl/strings/match.h>

#include <csignal>
#include <memory>

#include "nodes/fake_node.h"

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
        std::vector<std::string>{"python3", DataPath("../nodes/api_server.py"), node_.Beside("")});
    ASSERT_TRUE(Eventually([&] { return absl::EndsWith(server_->out(), "\n"); })) << server_->err();
    api_ = {"--kube-api", "https://127.0.0.1:" + std::to_string(std::stoi(server_->out())), "--kube-token-file",
            node_.Beside("token")};
  }

  std::vector<std::string> Trusting(const std::string& authority, std::vector<std::string> more) const {
    more.insert(more.end(), api_.begin(), api_.end());
    more.insert(more.end(), {"--kube-ca-file", node_.Beside(authority + ".crt")});
    return more;
  }

  const NodeFiles node_{"node-b"};
  std::unique_ptr<Child> server_;
  std::vector<std::string> api_;
};

TEST_F(StandInApi, GivesTheSameAnswerAsFiles) {
  const json live = node_.List(Trusting("server", {}));
  const json files = node_.List({"--kube-objects", node_.Beside("api")});
  EXPECT_EQ(live["node"], files["node"]);
  EXPECT_EQ(ContainerOf(live, "search-6bf8cd76fb-2kq5f")["findings"],
            ContainerOf(files, "search-6bf8cd76fb-2kq5f")["findings"]);
}

TEST_F(StandInApi, AServerOfAnotherAuthorityIsRefused) {
  const Finished done = node_.Call(Trusting("stranger", {"--once"}));
  EXPECT_THAT(done.err, HasSubstr("certificate"));
  EXPECT_THAT(done.out, HasSubstr("cpulens_kube_api_up{node=\"node-b\"} 0"));
  EXPECT_THAT(done.out, HasSubstr("shares_read_as_unset"));
}

TEST_F(StandInApi, TheAgentFollowsARotatedTokenAndOutlastsAHungServer) {
  ServingAgent agent(node_.Arguments(Trusting("server", {"--kube-refresh=100ms"})));
  EXPECT_TRUE(agent.Shows("rewritten_on_admission"));
  WriteFile(node_.Beside("accepted"), "second");
  EXPECT_TRUE(agent.Shows("cpulens_kube_api_up{node=\"node-b\"} 0"));
  WriteFile(node_.Beside("token"), "second\n");
  EXPECT_TRUE(agent.Shows("cpulens_kube_api_up{node=\"node-b\"} 1"));

  ::kill(server_->pid(), SIGSTOP);
  MakeLink(node_ / ("var/log/containers/late_ns_app-" + Id('a') + ".log"), "/var/log/pods/ns_late_uid/app/0.log");
  WriteFile(node_ / ("sys/fs/cgroup/cpu,cpuacct/docker/" + Id('a') + "/cgroup.procs"), "1061\n");
  EXPECT_TRUE(agent.Shows("pod=\"late\""));
  ::kill(agent.pid(), SIGTERM);
  EXPECT_EQ(agent.Wait(), 0) << agent.err();
  EXPECT_THAT(agent.err(), Not(HasSubstr("second")));
}

}  // namespace
}  // namespace cpulens::test
