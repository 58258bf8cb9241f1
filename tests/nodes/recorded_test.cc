// Recordings of real Kubernetes nodes, against what their workloads reported.
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <array>
#include <set>

#include "support/fake_node.h"
#include "support/table.h"

namespace cpulens::test {
namespace {

json RuntimeOf(const json& container, const std::string& name) {
  for (const json& runtime : container.at("runtimes")) {
    if (runtime.at("name") == name) return runtime;
  }
  throw std::runtime_error(name + " was not detected");
}

// A row of truth.tsv whose count the recording holds too little to give.
struct Unanswerable {
  std::string node;
  std::string row;  // "pod/container call"
  const char* why;
};

constexpr const char* kNoStartCpuset =
    "Go counted the cpuset that it started with. The CPU manager then gave one of those CPUs to another pod, and a "
    "recording has only the cpuset of its own moment";
constexpr const char* kNoLibuv = "on cgroup v2 the count depends on libuv's release, and a recording has no libuv";

const std::vector<Unanswerable> kUnanswerable = {{"node-a", "node-agent-node-a/agent GOMAXPROCS", kNoStartCpuset},
                                                 {"node-a", "node-agent-node-a/agent NumCPU", kNoStartCpuset},
                                                 {"node-a", "api-go125/api NumCPU", kNoStartCpuset},
                                                 {"node-a", "frontend/proxy GOMAXPROCS", kNoStartCpuset},
                                                 {"node-a", "frontend/proxy NumCPU", kNoStartCpuset},
                                                 {"node-a", "resized/api NumCPU", kNoStartCpuset},
                                                 {"node-a", "frontend/app os.availableParallelism", kNoLibuv}};

constexpr std::array kRecordings = {"node-a", "node-b", "node-a-runc14"};

// The reasons, by row.
std::map<std::string, std::string> UnanswerableIn(const std::string& node) {
  std::map<std::string, std::string> rows;
  for (const Unanswerable& entry : kUnanswerable) {
    EXPECT_THAT(kRecordings, ::testing::Contains(entry.node));
    if (entry.node == node) rows.emplace(entry.row, entry.why);
  }
  return rows;
}

class RecordedNode : public ::testing::TestWithParam<const char*> {};

TEST_P(RecordedNode, EveryCountIsWhatTheWorkloadPrinted) {
  const NodeFiles node(GetParam());
  const json report = node.List();
  const std::map<std::string, std::string> calls = {{"availableProcessors", "Runtime.availableProcessors"},
                                                    {"GOMAXPROCS", "runtime.GOMAXPROCS"},
                                                    {"NumCPU", "runtime.NumCPU"}};
  std::map<std::string, std::string> unanswerable = UnanswerableIn(GetParam());
  std::set<std::string> running;
  for (const Row& row : ReadTable(node.Beside("truth.tsv"))) {
    SCOPED_TRACE(row.at("pod") + " " + row.at("probe"));
    running.insert(row.at("namespace") + "/" + row.at("pod") + "/" + row.at("container") + ":ok");
    const json container = ContainerOf(report, row.at("pod"), row.at("container"));
    if (row.at("runtime") == "none") {
      EXPECT_THAT(container.at("runtimes"), IsEmpty());
      continue;
    }
    const json runtime = RuntimeOf(container, row.at("runtime"));
    const json count =
        runtime.at("counts").at(calls.contains(row.at("probe")) ? calls.at(row.at("probe")) : row.at("probe"));
    const int printed = std::stoi(row.at("observed_now"));
    if (const auto named = unanswerable.extract(row.at("pod") + "/" + row.at("container") + " " + row.at("probe"))) {
      EXPECT_NE(count, printed) << "it is answered now, so take it off the list; it was there because "
                                << named.mapped();
      // cpulens can tell that it lacks libuv, but not that a cpuset was once wider.
      EXPECT_EQ(count.is_null(), named.mapped() == kNoLibuv) << count;
      continue;
    }
    EXPECT_EQ(count, printed);
    if (row.at("runtime") == "jvm") {
      EXPECT_EQ(runtime.at("cpus_at_start"), std::stoi(row.at("observed_at_start")));
      EXPECT_EQ(runtime.at("version"), row.at("version").substr(0, row.at("version").find('-')));
    }
  }
  EXPECT_THAT(unanswerable, IsEmpty()) << "these rows are not in the recording";
  EXPECT_EQ(Names(report), std::vector<std::string>(running.begin(), running.end()));
}

TEST_P(RecordedNode, TheApiFindsEverySpecEnforcedAndHealthyPodsQuiet) {
  const NodeFiles node(GetParam());
  const json report = node.List({"--kube-objects", node.Beside("api")});
  const std::set<std::string> healthy = {"ignite-guaranteed", "raycluster-head", "orders", "idle", "resized", "etl"};
  for (const json& container : report.at("containers")) {
    EXPECT_NE(container.at("spec"), nullptr) << container.at("pod");
    EXPECT_THAT(Warnings(container), Not(::testing::Contains("spec_not_enforced")));
    if (!healthy.contains(container.at("pod"))) continue;
    EXPECT_THAT(Warnings(container), IsEmpty()) << container.at("pod");
  }
}

INSTANTIATE_TEST_SUITE_P(All, RecordedNode, ::testing::ValuesIn(kRecordings));

TEST(Incidents, RewrittenRequestRayWorkerAndSlots) {
  const NodeFiles node("node-a");
  const json report = node.List({"--kube-objects", node.Beside("api"), "--slot-cpus", "1"});
  const json search = ContainerOf(report, "search-789df7dbfc-m5r7l");
  EXPECT_THAT(Warnings(search), ElementsAre("rewritten_on_admission"));
  EXPECT_EQ(search["workload"], "Deployment/search");
  EXPECT_EQ(search["template"]["request_cpus"], 2);
  EXPECT_EQ(search["spec"]["request_cpus"], 0.664);
  const json worker = ContainerOf(report, "raycluster-worker");
  EXPECT_THAT(Warnings(worker), ElementsAre("ray_single_task"));
  EXPECT_EQ(RuntimeOf(worker, "ray")["resources"], json({{"default-worker-group-node", 1}}));
  EXPECT_EQ(RuntimeOf(worker, "ray")["cpus_basis"], "observed");
  EXPECT_THAT(Warnings(ContainerOf(report, "api-go125")), IsEmpty());
  EXPECT_EQ(report["node"], json::parse(R"({"name": "node-a", "cgroup": "v2", "online_cpus": 8, "capacity_cpus": 8,
      "reserved_cpus": 1, "allocatable_cpus": 7, "requested_cpus": 6.514, "limited_cpus": 17.6, "exclusive_cpus": 1,
      "shared_cpus": 7, "slots": 7, "free_slots": 0, "findings": []})"));
}

TEST(Incidents, WithoutTheApiOnlyV1ShowsRequests) {
  const json v2 = NodeFiles("node-a").List({"--slot-cpus", "1"})["node"];
  for (const char* key : {"capacity_cpus", "allocatable_cpus", "requested_cpus", "limited_cpus", "slots"})
    EXPECT_EQ(v2.at(key), nullptr) << key;
  EXPECT_EQ(v2["exclusive_cpus"], 1);
  const NodeFiles v1("node-b");
  EXPECT_EQ(v1.List()["node"]["requested_cpus"],
            v1.List({"--kube-objects", v1.Beside("api")})["node"]["requested_cpus"]);
}

TEST(Incidents, WhatIfKnowsTheNodesFormula) {
  const json report = NodeFiles("node-a-runc14").List({"--what-if", "request=1"});
  const json jvm = ContainerOf(report, "jdk17-500m");
  EXPECT_EQ(jvm["cgroup"]["weight"], 100);
  EXPECT_EQ(jvm["runtimes"][0]["cpus"], 8);
  EXPECT_EQ(jvm["what_if"]["before"]["runtimes"][0]["cpus"], 2);
  EXPECT_THAT(jvm["what_if"]["findings_added"], ::testing::Contains("shares_read_as_unset"));
}

// After a deliberate change, write the new output over the file and read the difference.
TEST(Expected, Report) {
  const NodeFiles node("node-b");
  const Finished done = node.Call({"--inspect", "shop/ignite-1000m", "--kube-objects", node.Beside("api")});
  EXPECT_EQ(done.status, 1);
  EXPECT_EQ(done.out, ReadFile(DataPath("expected/inspect.txt")));
}

TEST(Expected, Scrape) {
  const NodeFiles node("node-a-runc14");
  std::string scrape;
  for (const absl::string_view line :
       absl::StrSplit(node.Call({"--once", "--kube-objects", node.Beside("api")}).out, '\n', absl::SkipEmpty())) {
    const bool of_the_moment =
        absl::StartsWith(line, "cpulens_last_scan") || absl::StartsWith(line, "cpulens_scan_duration");
    if (!of_the_moment) scrape += std::string(line) + "\n";
  }
  EXPECT_EQ(scrape, absl::StrReplaceAll(ReadFile(DataPath("expected/scrape.prom")), {{"@VERSION@", CPULENS_VERSION}}));
}

}  // namespace
}  // namespace cpulens::test
