// Workloads that are no pod's own container: units, Docker's and podman's names, and containers that a pod has started.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include "support/fake_node.h"

namespace cpulens::test {
namespace {

using ::testing::Pair;
using ::testing::UnorderedElementsAre;

const std::string kAllocation = "0b1c2d3e-1111-2222-3333-444455556666";
const std::string kCiPod = "/kubepods/burstable/pod1/";

std::map<std::string, json> NamesByContainer(const json& report) {
  std::map<std::string, json> names;
  for (const json& entry : report.at("containers")) names[entry.at("container")] = entry.at("name");
  return names;
}

json InspectJson(const NodeFiles& node, const std::string& target) {
  const Finished done = node.Call({"--inspect", target, "-o", "json"});
  if (done.status > 1) throw std::runtime_error(done.err);
  return json::parse(done.out);
}

void SetParent(const FakeNode& node, int pid, int parent) {
  const std::string stat = node / absl::StrCat("proc/", pid, "/stat");
  WriteFile(stat, absl::StrReplaceAll(ReadFile(stat), {{") S 1 ", absl::StrCat(") S ", parent, " ")}}));
  WriteFile(node / absl::StrCat("proc/", pid, "/status"), absl::StrCat("PPid:\t", parent, "\n"));
}

TEST(Units, GoByTheirNames) {
  for (const char* mount : {"", "cpu,cpuacct"}) {
    FakeNode node(mount);
    for (const std::string& path : std::vector<std::string>{
             "/system.slice/search.service", "/system.slice/search.service/worker", "/system.slice/_cpu.service",
             "/system.slice/system-db.slice/db@1.service", "/system.slice/run-r1.scope",
             "/user.slice/user-1000.slice/user@1000.service/app.slice/search.service",
             "/nomad.slice/share.slice/" + kAllocation + ".web.v2.scope", "/nomad/" + kAllocation + ".cache",
             "/lxc.payload.mail/system.slice/postfix.service", "/lxc/101/ns", "/batch/job7", "/batch/\x1b[2J",
             "/lxc.payload.mail/docker/" + Id('1'), "/system.slice/k3s.service" + kCiPod + Id('2'),
             kCiPod + "crio-conmon-" + Id('3') + ".scope"}) {
      node.AddCgroup(path);
    }
    EXPECT_THAT(
        NamesByContainer(node.List({"--units"})),
        UnorderedElementsAre(Pair("search.service", "search.service"), Pair("cpu.service", "cpu.service"),
                             Pair("db@1.service", "db@1.service"), Pair("run-r1.scope", "run-r1.scope"),
                             Pair("user@1000/search.service", "search.service"), Pair("0b1c2d3e.web.v2", "web.v2"),
                             Pair("0b1c2d3e.cache", "cache"), Pair("mail", "mail"), Pair("101", "101"),
                             Pair("/batch/job7", "/batch/job7"), Pair("/batch/?[2J", "/batch/?[2J"),
                             Pair("111111111111", nullptr), Pair("222222222222", nullptr)));
    EXPECT_THAT(node.Call({"--list", "--units"}).out, HasSubstr("2 containers and 11 units, "));
    EXPECT_THAT(Names(node.List()), ElementsAre("-/-/111111111111:ok", "-/-/222222222222:ok"));
  }
}

TEST(Units, AreListedForAQuotaOrARuntime) {
  FakeNode node;
  for (const auto& [path, program] : std::map<std::string, std::string>{{"/system.slice/cron.service", "cron"},
                                                                        {"/system.slice/etl.service", "python3.12"},
                                                                        {"/small.slice/cron2.service", "cron"}}) {
    node.AddCgroup(path, program);
    WriteFile(node.CgroupFile(path, "cpu.max"), "max 100000\n");
  }
  node.AddCgroup("/small.slice", "");
  node.AddCgroup("/system.slice/ended.service", "");
  EXPECT_THAT(Names(node.List({"--units"})), ElementsAre("-/-/cron2.service:ok", "-/-/etl.service:ok"));
  EXPECT_THAT(Names(node.List({"--units", "--cgroup-root", "/small.slice"})), ElementsAre("-/-/cron2.service:ok"));
  EXPECT_THAT(Names(InspectJson(node, "cron")), ElementsAre("-/-/cron.service:ok"));
}

TEST(Units, ChangeNothingAboutThePods) {
  const NodeFiles node("node-a");
  json with = node.List({"--units"});
  const json without = node.List();
  EXPECT_EQ(with["node"], without["node"]);
  for (const json& container : without["containers"])
    EXPECT_EQ(ContainerOf(with, container["pod"], container["container"])["findings"], container["findings"]);
}

TEST(Units, APodComesBeforeAUnitOfItsName) {
  FakeNode node;
  node.AddCgroup(kCiPod + Id('a'));
  node.AddLink("web-0", "app", Id('a'), "1");
  node.AddCgroup("/system.slice/web.service");
  node.AddCgroup("/lxc.payload.web");
  EXPECT_THAT(Names(InspectJson(node, "web")), ElementsAre("ns/web-0/app:ok"));
  EXPECT_THAT(Names(InspectJson(node, "web.service")), ElementsAre("-/-/web.service:ok"));

  node.AddCgroup("/kubepods/burstable/pod2/" + Id('b'));
  node.AddLink("web-1", "app", Id('b'), "2");
  EXPECT_THAT(Names(InspectJson(node, "web")), ElementsAre("-/-/web:ok")) << "a whole name beats an ambiguous prefix";
}

TEST(Units, AProcessInAnyCgroup) {
  FakeNode node("cpu,cpuacct");
  const auto inspect = [&](int pid) { return InspectJson(node, absl::StrCat("pid:", pid))["containers"].at(0); };
  for (const std::string& path : {std::string(), std::string("/a/b"), kCiPod + "crio-conmon-" + Id('3') + ".scope"}) {
    const json found = inspect(node.AddCgroup(path));
    EXPECT_EQ(found["cgroup"]["path"], path.empty() ? "/" : path);
    EXPECT_EQ(found["cgroup"]["effective_cpus"], 2);
  }

  // Services without CPU settings share their slice's cgroup.
  const int shell = node.AddCgroup("/system.slice", "sh");
  const int child = node.AddCgroup("/system.slice", "python3.12");
  const int stranger = node.AddCgroup("/system.slice", "python3.11");
  WriteFile(node.CgroupFile("/system.slice", "cgroup.procs"), absl::StrCat(shell, "\n", child, "\n", stranger, "\n"));
  SetParent(node, child, shell);
  WriteFile(node / absl::StrCat("proc/", shell, "/cgroup"),
            "2:cpu,cpuacct:/system.slice\n1:name=systemd:/system.slice/etl.service\n");
  const json found = inspect(shell);
  EXPECT_EQ(found["name"], "etl.service");
  ASSERT_EQ(found["runtimes"].size(), 1);
  EXPECT_EQ(found["runtimes"][0]["pid"], child);
}

TEST(EngineNames, ComeFromTheNodesFiles) {
  FakeNode node;
  const auto docker = [&](const std::string& store, char id, const std::string& text) {
    node.AddCgroup("/system.slice/docker-" + Id(id) + ".scope");
    WriteFile(node / (store + "/containers/" + Id(id) + "/config.v2.json"), text);
  };
  docker("var/lib/docker", '1', R"({"Config":{"Env":["TOKEN=swordfish"],"Name":"no"},"Name":"/web"})");
  docker("data/docker", '2', R"({"Name":"/db\u001b[2J"})");
  docker("var/lib/docker", '3', R"({"Name":"/torn)");
  docker("var/lib/docker", '7', R"({"Name":"/11"})");
  WriteFile(node / "etc/docker/daemon.json", R"({"data-root": "/data/docker"})");
  const auto podman = [&](const std::string& slice, const std::string& list, char id, const std::string& name) {
    const std::string path = slice + "/libpod-" + Id(id) + ".scope/container";
    WriteFile(node / absl::StrCat("proc/", node.AddCgroup(path), "/cgroup"), "0::" + path + "\n");
    WriteFile(node / list, json{{{"id", Id('f')}, {"names", {"other"}}}, {{"id", Id(id)}, {"names", {name}}}}.dump());
  };
  podman("/machine.slice", "var/lib/containers/storage/overlay-containers/containers.json", '4', "cache");
  podman("/machine.slice", "srv/pods/vfs-containers/volatile-containers.json", '5', "once");
  podman("/user.slice/user-1000.slice/user@1000.service/user.slice",
         "home/dev/.local/share/containers/storage/overlay-containers/containers.json", '6', "rootless");
  WriteFile(node / "etc/containers/storage.conf", "[storage]\n# graphroot = \"/no\"\ngraphroot = \"/srv/pods\"\n");
  WriteFile(node / "etc/passwd", "root:x:0:0::/root:/bin/sh\ndev:x:1000:1000::/home/dev:/bin/sh\n");

  const json report = node.List();
  EXPECT_THAT(NamesByContainer(report),
              ElementsAre(Pair("111111111111", "web"), Pair("222222222222", "db?[2J"), Pair("333333333333", nullptr),
                          Pair("444444444444", "cache"), Pair("555555555555", "once"), Pair("666666666666", "rootless"),
                          Pair("777777777777", "11")));
  EXPECT_THAT(Names(InspectJson(node, "web")), ElementsAre("-/-/111111111111:ok"));
  EXPECT_THAT(Names(InspectJson(node, "11")), ElementsAre("-/-/777777777777:ok")) << "a name beats the start of an id";
  EXPECT_THAT(node.Call({"--list"}).out, HasSubstr("web (111111111111)"));
  EXPECT_EQ(node.Call({"--record", node.Beside("facts.json")}).status, 0);
  EXPECT_THAT(ReadFile(node.Beside("facts.json")), Not(HasSubstr("swordfish")));
  EXPECT_EQ(NamesByContainer(node.List({"--replay", node.Beside("facts.json")})), NamesByContainer(report));
}

TEST(EscapedContainers, BelongToThePodThatStartedThem) {
  FakeNode node;
  const int engine = node.AddCgroup(kCiPod + Id('a'), "dockerd");
  node.AddLink("ci", "dind", Id('a'), "1");
  const int shim = node.AddCgroup("/libpod_parent/conmon", "conmon");
  SetParent(node, shim, engine);
  SetParent(node, node.AddCgroup("/docker/" + Id('1')), shim);
  SetParent(node, node.AddCgroup("/docker/" + Id('2')), engine);
  WriteFile(node.CgroupFile("/docker/" + Id('1'), "cpu.max"), "max 100000\n");
  SetParent(node, node.AddCgroup("/docker/" + Id('3')), node.AddCgroup("/system.slice/containerd.service"));

  const json report = node.List();
  EXPECT_THAT(Names(report),
              ElementsAre("-/-/333333333333:ok", "ns/ci/111111111111:ok", "ns/ci/222222222222:ok", "ns/ci/dind:ok"));
  const json free = ContainerOf(report, "ci", "111111111111");
  EXPECT_EQ(free["started_by"], "dind");
  EXPECT_THAT(Warnings(free), ElementsAre("outside_pod_quota"));
  EXPECT_THAT(Warnings(ContainerOf(report, "ci", "222222222222")), IsEmpty());
  EXPECT_EQ(report["node"]["limited_cpus"], 2);
  EXPECT_EQ(InspectJson(node, "ns/ci")["containers"].size(), 3);
  EXPECT_THAT(node.Call({"--list", "-o", "patch"}).out, Not(HasSubstr("apiVersion")));
}

}  // namespace
}  // namespace cpulens::test
