// Workloads change in a seeded order, and after each round a running agent must come to agree with a fresh call.
#include <absl/strings/substitute.h>

#include <algorithm>
#include <csignal>
#include <list>
#include <random>

#include "live/changing.h"
#include "live/fixture.h"

namespace cpulens::test {
namespace {

// What a scrape and a recording say of each pod, without what depends on when they were made.
json AnswersIn(const Metrics& scrape, const std::string& recording) {
  json answers;
  for (const char* name : {"cpulens_container_info", "cpulens_container_effective_cpus", "cpulens_container_finding",
                           "cpulens_runtime_cpus", "cpulens_runtime_rule_cpus"}) {
    for (const Sample& sample : scrape.Find(name))
      answers[sample.labels.at("pod")][name].push_back({sample.labels, sample.value});
  }
  json document = json::parse(recording);
  for (json& container : document["containers"]) {
    json& facts = container["facts"];
    json& answer = answers[facts["identity"]["pod"].get<std::string>()];
    answer["pools"] = facts["pools"];
    for (json& runtime : facts["runtimes"]) {
      runtime["sighting"].erase("start");
      answer["runtimes"].push_back({runtime["sighting"], runtime["settings"]});
    }
  }
  return answers;
}

// A server whose master reads its configuration again at a signal, and replaces its workers.
class ReloadingServer : public LiveContainer {
 public:
  // `config` has "$0" for the count, and `command` is followed by the file's path.
  ReloadingServer(LiveNode& node, const std::string& pod, Command command, std::string config, int signal)
      : LiveContainer(node, pod),
        path_(node.work() + "/" + pod + ".conf"),
        config_(std::move(config)),
        signal_(signal) {
    Configure(1);
    command.push_back(path_);
    SetQuota(1);
    Start(command);
    EXPECT_TRUE(Eventually([&] { return !ChildrenOf(pid()).empty(); })) << pod;
  }

  void Configure(int count) const { WriteFile(path_, absl::Substitute(config_, count)); }

  void Reload() const {
    const std::vector<pid_t> old = ChildrenOf(pid());
    ::kill(pid(), signal_);
    EXPECT_TRUE(Eventually([&] { return std::all_of(old.begin(), old.end(), HasEnded) && !ChildrenOf(pid()).empty(); }))
        << pod();
  }

 private:
  const std::string path_;
  const std::string config_;
  const int signal_;
};

class Agreement : public LiveTest {
 protected:
  testing::AssertionResult ComesToAgree(const Agent& agent) {
    json served;
    json fresh;
    const bool agrees = Eventually([&] {
      fresh = AnswersIn(Metrics(Call({{"--once", ""}}).out), Call({{"--record", "-"}}).out);
      served = AnswersIn(agent.Scrape(), agent.Get("/facts").body);
      return served == fresh;
    });
    if (agrees) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "the agent would have to change by " << json::diff(served, fresh).dump(1);
  }
};

// `--gtest_repeat=N --gtest_shuffle` gives other seeds each time.
TEST_F(Agreement, ARunningAgentComesToAgreeWithAFreshCall) {
  NEEDS("/usr/bin/gcc", "gcc");
  NEEDS("/usr/sbin/nginx", "nginx-light");
  NEEDS("/usr/sbin/haproxy", "haproxy");
  const int seed = GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 0;
  std::mt19937 dice(seed);

  std::list<ChangingContainer> programs;
  std::vector<Command> plans;
  for (const char* pod : {"a", "b", "c"}) {
    programs.emplace_back(node(), pod, BuildC("changing.c", {"-pthread"}));
    Command& plan = plans.emplace_back(
        Command{"replace second", "rename third", "grow -", "title other", "pin -", "load libgomp.so.1", "end-main -"});
    std::shuffle(plan.begin(), plan.end(), dice);
  }
  const ReloadingServer nginx(node(), "nginx", {"/usr/sbin/nginx", "-e", "stderr", "-c"},
                              "daemon off; pid /tmp/nginx.pid; worker_processes $0; events {}\n", SIGHUP);
  const ReloadingServer haproxy(node(), "haproxy", {"/usr/sbin/haproxy", "-W", "-db", "-f"},
                                "global\n nbthread $0\n maxconn 10\n stats socket /tmp/stats\n", SIGUSR2);
  const Agent agent(node(), {{"--interval", "20ms"}});

  // A thread's name is cached once the agent has known it for a second.
  const auto scanned = [](const Metrics& scrape) {
    return scrape.Value("cpulens_last_scan_timestamp_seconds").value_or(0);
  };
  const double first_scan = scanned(agent.Scrape());
  ASSERT_TRUE(agent.Until([&](const Metrics& scrape) { return scanned(scrape) > first_scan + 1.2; }));
  ASSERT_TRUE(ComesToAgree(agent));

  for (size_t round = 0; round < plans[0].size(); ++round) {
    auto plan = plans.begin();
    for (ChangingContainer& program : programs) program.Tell((*plan++)[round]);
    for (const ReloadingServer* server : {&nginx, &haproxy}) {
      server->Configure(2 + static_cast<int>(dice() % 4));
      if (dice() % 4 != 0) server->Reload();
    }
    ASSERT_TRUE(ComesToAgree(agent)) << "seed " << seed << ", round " << round;
  }
  EXPECT_THAT(agent.Scrape().Find("cpulens_runtime_cpus"), testing::SizeIs(programs.size() + 2));
}

}  // namespace
}  // namespace cpulens::test
