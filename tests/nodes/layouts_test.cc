// Cgroup layouts and log links of the container runtimes and distributions.
#include <filesystem>

#include "support/agent.h"
#include "support/fake_node.h"

namespace cpulens::test {
namespace {

const std::string kUid = "7dc7fa38-c305-4485-93cd-520e96491abf";
const std::string kSlice = "pod7dc7fa38_c305_4485_93cd_520e96491abf.slice";
const std::string kPod = "/kubepods/burstable/pod" + kUid + "/";

TEST(Layouts, KubernetesOnEveryHierarchy) {
  const std::string burstable = "/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-" + kSlice;
  const std::map<std::string, std::string> layouts = {
      {"cgroupfs, dockershim, k3s", kPod + Id('a')},
      {"Guaranteed", "/kubepods/pod" + kUid + "/" + Id('a')},
      {"containerd with systemd", burstable + "/cri-containerd-" + Id('a') + ".scope"},
      {"dockershim with systemd", "/kubepods.slice/kubepods-" + kSlice + "/docker-" + Id('a') + ".scope"},
      {"CRI-O with cgroupfs", kPod + "crio-" + Id('a')},
      {"driver mismatch",
       "/system.slice/containerd.service/kubepods-burstable-" + kSlice + ":cri-containerd:" + Id('a')},
      {"kind",
       "/kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-" + kSlice + "/cri-containerd-" + Id('a') + ".scope"},
      {"kind from its host", "/docker/" + Id('f') + "/kubelet" + kPod + Id('a')}};
  for (const char* mount : {"", "cpu,cpuacct", "cpuacct,cpu", "cpu"}) {
    for (const auto& [name, path] : layouts) {
      FakeNode node(mount);
      node.AddCgroup(path);
      node.AddLink("web", "app", Id('a'), kUid);
      const json report = node.List();
      ASSERT_THAT(Names(report), ElementsAre("ns/web/app:ok")) << name << " on " << mount;
      EXPECT_EQ(report["containers"][0]["cgroup"]["effective_cpus"], 2);
      EXPECT_EQ(report["containers"][0]["cgroup"]["path"], path);
    }
  }
}

TEST(Layouts, OutsideKubernetes) {
  const std::string task = Id('c').substr(0, 32);
  FakeNode node;
  node.AddCgroup("/docker/" + Id('1'));
  node.AddCgroup("/system.slice/docker-" + Id('2') + ".scope");
  node.AddCgroup("/machine.slice/libpod-" + Id('3') + ".scope/container");
  node.AddCgroup("/machine.slice/libpod-conmon-" + Id('3') + ".scope", "conmon");
  node.AddCgroup("/ecs/" + task + "/" + Id('4'));
  node.AddCgroup("/ecs/" + task + "/" + task + "-2495160603");
  node.AddCgroup("/system.slice/sshd.service");
  node.AddCgroup("/system.slice/run-containerd-" + Id('5') + "-rootfs.mount");
  EXPECT_THAT(Names(node.List()), ElementsAre("-/-/111111111111:ok", "-/-/222222222222:ok", "-/-/333333333333:ok",
                                              "-/-/444444444444:ok", "-/-/c-2495160603:ok"));
  EXPECT_THAT(Names(node.List({"--cgroup-root", "/docker"})), ElementsAre("-/-/111111111111:ok"));
}

TEST(Layouts, CrioWithCrunConmonAndPause) {
  FakeNode node;
  const std::string scope = kPod + "crio-" + Id('a') + ".scope";
  node.AddCgroup(scope + "/container");
  node.AddCgroup(kPod + "crio-conmon-" + Id('a') + ".scope", "conmon");
  node.AddCgroup(kPod + "crio-" + Id('b') + ".scope", "pause");
  node.AddLink("web", "app", Id('a'), kUid);
  const json report = node.List();
  EXPECT_THAT(Names(report), ElementsAre("ns/web/app:ok"));
  EXPECT_EQ(report["containers"][0]["cgroup"]["quota_cpus"], 2);
}

TEST(Layouts, AWorkloadMayBeCalledAsAPauseProgramIs) {
  for (const char* program : {"pause", "pod"}) {
    FakeNode node;
    WriteFile(node / "proc/uptime", "1000 0\n");
    const auto add_with_runtime = [&](const std::string& cgroup) {
      const std::string pid = std::to_string(node.AddCgroup(cgroup, program));
      WriteFile(node / ("proc/" + pid + "/maps"), "1-2 r-xp 0 0:0 1 /lib/libpython3.11.so.1.0\n");
    };
    add_with_runtime(kPod + Id('a'));
    node.AddLink("web", "app", Id('a'), kUid);
    add_with_runtime(kPod + Id('b'));  // Its link is still to come.
    add_with_runtime("/docker/" + Id('c'));
    add_with_runtime(kPod + Id('d'));
    WriteFile(node.CgroupFile(kPod + Id('d'), "cpu.max"), "max 100000\n");
    node.AddCgroup("/docker/" + Id('e'), program);
    json report = node.List();
    EXPECT_THAT(Names(report), ElementsAre("-/-/cccccccccccc:ok", "ns/web/app:ok", "ns/web/bbbbbbbbbbbb:ok"));
    for (json& container : report["containers"]) EXPECT_EQ(container["runtimes"].size(), 1U) << program;
  }
}

TEST(Layouts, CrunsInitIsKnownByItsFirstArgument) {
  FakeNode node;
  const std::string pid = std::to_string(node.AddCgroup(kPod + Id('a') + "/container", "3"));
  EXPECT_THAT(Names(node.List()), ElementsAre("-/-/aaaaaaaaaaaa:ok"));
  WriteFile(node / ("proc/" + pid + "/cmdline"), std::string("/usr/bin/crun") + '\0' + "create" + '\0');
  EXPECT_THAT(Names(node.List()), IsEmpty());
}

TEST(Layouts, CrunIsThrottledAtWhicheverLevelHitsItsQuota) {
  for (const auto& [scope, child] : {std::pair{9, 91}, {91, 9}}) {
    FakeNode node;
    node.AddCgroup(kPod + Id('a'), "");
    node.AddCgroup(kPod + Id('a') + "/container");
    for (const auto& [level, throttled] : {std::pair{"", scope}, {"/container", child}}) {
      WriteFile(node.CgroupFile(kPod + Id('a') + level, "cpu.stat"),
                "nr_periods 183\nnr_throttled " + std::to_string(throttled) + "\n");
    }
    EXPECT_EQ(node.List()["containers"].at(0)["cgroup"]["throttled_periods"], 91);
  }
}

TEST(Layouts, EachV1HierarchyIsResolvedOnItsOwn) {
  FakeNode node("cpu");
  const std::string pid = std::to_string(node.AddCgroup(kPod + Id('a')));
  std::string mounts;
  for (const std::string name : {"cpu", "cpuacct", "cpuset"})
    mounts.append("35 30 0:30 / /sys/fs/cgroup/").append(name).append(" rw - cgroup cgroup rw,").append(name + "\n");
  WriteFile(node / "proc/1/mountinfo", mounts);
  WriteFile(node / ("proc/" + pid + "/cgroup"), "3:cpuset:/fast\n2:cpuacct:/billed\n1:cpu:" + kPod + Id('a') + "\n");
  WriteFile(node / "sys/fs/cgroup/cpuset/cpuset.effective_cpus", "0-7\n");
  WriteFile(node / "sys/fs/cgroup/cpuset/fast/cpuset.effective_cpus", "5\n");
  WriteFile(node / "sys/fs/cgroup/cpuacct/billed/cpuacct.usage", "7000000000\n");
  WriteFile(node / "sys/fs/cgroup/cpuacct/billed/cgroup.procs", pid + "\n");
  EXPECT_EQ(node.List()["containers"].at(0)["cgroup"]["cpuset"], "5");
  const auto usage = [&] {
    return Metrics(node.Call({"--once"}).out).Value("cpulens_container_cpu_usage_seconds_total");
  };
  EXPECT_EQ(usage(), 7);
  // A counter that it shares with a stranger is not its own.
  WriteFile(node / "sys/fs/cgroup/cpuacct/billed/cgroup.procs", "1\n" + pid + "\n");
  EXPECT_EQ(usage(), std::nullopt);
}

TEST(Layouts, APodLevelLimitCountsOnceForTheNode) {
  FakeNode node;
  for (const char digit : {'a', 'b'}) {
    node.AddCgroup(kPod + Id(digit));
    node.AddLink("web", std::string(1, digit), Id(digit), kUid);
  }
  const auto limited = [&] { return node.List()["node"]["limited_cpus"]; };
  EXPECT_EQ(limited(), 4);
  WriteFile(node.CgroupFile(kPod, "cpu.max"), "200000 100000\n");
  EXPECT_EQ(limited(), 2);
}

TEST(Layouts, SandboxesAreOpaque) {
  for (const auto& [name, program] :
       {std::pair{Id('b'), "runsc-sandbox"}, std::pair{"kata_" + Id('b'), "qemu-system-x86_64"}}) {
    FakeNode node;
    node.AddCgroup(kPod + name, program);
    node.AddLink("web", "app", Id('a'), kUid);
    EXPECT_THAT(Names(node.List()), ElementsAre("ns/web/app:opaque")) << program;
    node.AddCgroup(kPod + Id('a'), "");
    const json report = node.List();
    EXPECT_THAT(Names(report), ElementsAre("ns/web/app:opaque")) << program;
    EXPECT_EQ(report["containers"][0]["id"], Id('a'));
  }
}

TEST(Layouts, LimitsComeThroughAncestorsAndMissingFilesAreOrdinary) {
  FakeNode node;
  node.AddCgroup(kPod + Id('a'));
  const auto cgroup = [&] { return node.List()["containers"].at(0)["cgroup"]; };
  WriteFile(node / "sys/devices/system/cpu/online", "0-3,8-9\n");
  WriteFile(node.CgroupFile(kPod + Id('a'), "cpu.max"), "");
  EXPECT_EQ(cgroup()["effective_cpus"], 6);
  WriteFile(node.CgroupFile("/kubepods", "cpuset.cpus.effective"), "1-8\n");
  WriteFile(node.CgroupFile(kPod + Id('a'), "cpuset.cpus.effective"), "\n");
  EXPECT_EQ(cgroup()["cpuset"], "1-3,8");
  std::filesystem::remove(node.CgroupFile(kPod + Id('a'), "cpu.max"));
  WriteFile(node.CgroupFile("/kubepods", "cpu.max"), "75000 50000\n");
  EXPECT_EQ(cgroup()["effective_cpus"], 1.5);
  EXPECT_EQ(cgroup()["quota_cpus"], nullptr);
}

TEST(Links, ARestartedContainerIsListedOnceAndAnEndedOneNever) {
  FakeNode node;
  node.AddCgroup(kPod + Id('c'));
  node.AddCgroup(kPod + Id('a'));
  node.AddCgroup(kPod + Id('d'), "");
  for (const char digit : {'a', 'b', 'c'}) node.AddLink("web", "app", Id(digit), kUid);
  node.AddLink("web", "init", Id('d'), kUid);
  const json report = node.List();
  EXPECT_THAT(Names(report), ElementsAre("ns/web/app:ok"));
  EXPECT_EQ(report["containers"][0]["id"], Id('a'));
}

TEST(Links, CutAt255BytesTheyStillName) {
  for (const size_t length : {200, 212, 214}) {  // Part of the id is left, a trace of it, or none.
    FakeNode node;
    const std::string pod(length, 'p');
    const std::string container(32, 'c');
    node.AddCgroup(kPod + Id('a'));
    node.AddCgroup(kPod + Id('b'), "pause");
    node.AddLink(pod, container, Id('a'), kUid);
    EXPECT_EQ(ContainerOf(node.List(), pod)["container"], container) << length;
  }
}

TEST(Links, WithoutItsLinkAContainerIsNamedByItsMounts) {
  FakeNode node;
  node.AddCgroup(kPod + Id('a'));
  node.AddLink("web", "app", Id('a'), kUid);
  const std::string pid = std::to_string(node.AddCgroup(kPod + Id('b')));
  node.AddCgroup(kPod + Id('c'), "runc:[2:INIT]");
  EXPECT_THAT(Names(node.List()), ElementsAre("ns/web/app:ok", "ns/web/bbbbbbbbbbbb:ok"));
  WriteFile(
      node / ("proc/" + pid + "/mountinfo"),
      "1 2 8:1 /var/lib/kubelet/pods/" + kUid + "/containers/proxy/7a9 /dev/termination-log rw - ext4 /dev/vda rw\n");
  EXPECT_THAT(Names(node.List()), ElementsAre("ns/web/app:ok", "ns/web/proxy:ok"));
}

TEST(Links, OneThatComesLateNamesARunningAgentsContainerBeItThePauseProgram) {
  FakeNode node;
  node.AddCgroup(kPod + Id('a'));
  node.AddCgroup(kPod + Id('b'), "pause");
  node.AddCgroup(kPod + Id('c'), "pause");
  node.AddLink("other", "app", Id('d'), "uid");
  const Agent agent(node);
  EXPECT_TRUE(agent.Shows("cpulens_container_info", {{"container", "aaaaaaaaaaaa"}}, 1));
  node.AddLink("web", "app", Id('a'), kUid);
  node.AddLink("web", "placeholder", Id('b'), kUid);
  EXPECT_TRUE(agent.Shows("cpulens_container_info", {{"pod", "web"}, {"container", "app"}}, 1));
  EXPECT_TRUE(agent.Shows("cpulens_container_info", {{"pod", "web"}, {"container", "placeholder"}}, 1));
  EXPECT_TRUE(agent.Shows("cpulens_containers", {{"state", "ok"}}, 2));
}

TEST(Links, ATenantsNestedCgroupCannotTakeAnothersName) {
  FakeNode node;
  node.AddCgroup(kPod + Id('a'));
  node.AddLink("victim", "app", Id('a'), kUid);
  node.AddCgroup("/docker/" + Id('b') + "/" + Id('a'));
  EXPECT_EQ(ContainerOf(node.List(), "victim")["cgroup"]["path"], kPod + Id('a'));
}

TEST(Layouts, WithoutHostPidTheCgroupFactsRemain) {
  FakeNode node;
  node.AddCgroup(kPod + Id('a'));
  node.AddLink("web", "app", Id('a'), kUid);
  WriteFile(node.CgroupFile(kPod + Id('a'), "cgroup.procs"), "0\n0\n");
  EXPECT_THAT(Names(node.List()), ElementsAre("ns/web/app:denied"));
  EXPECT_THAT(node.Call({"--list"}).err, HasSubstr("hostPID"));
}

}  // namespace
}  // namespace cpulens::test
