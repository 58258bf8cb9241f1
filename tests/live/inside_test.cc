// The binary in a container, as after `kubectl cp` and `kubectl exec`, or `kubectl debug`.
#include <absl/strings/str_cat.h>
#include <unistd.h>

#include <filesystem>

#include "live/changing.h"
#include "live/fixture.h"
#include "support/fake_node.h"

namespace cpulens::test {
namespace {

Command Joined(std::initializer_list<Command> parts) {
  Command whole;
  for (const Command& part : parts) whole.insert(whole.end(), part.begin(), part.end());
  return whole;
}

Command AsUser(int uid) {
  return {"setpriv", absl::StrCat("--reuid=", uid), absl::StrCat("--regid=", uid), "--clear-groups",
          "--bounding-set=-all"};
}

// Like a container runtime's defaults, these have DAC_OVERRIDE, and neither SYS_PTRACE nor DAC_READ_SEARCH.
Command AsRoot(const std::string& added = "") {
  return {"setpriv", "--inh-caps=-all", "--bounding-set=-all,+chown,+dac_override,+kill,+setuid,+setgid" + added};
}

class FromInside : public LiveJvmTest {
 protected:
  void SetUp() override {
    LiveJvmTest::SetUp();
    if (IsSkipped()) return;
    std::filesystem::copy_file(CpulensPath(), Binary());
    WriteFile(node().work() + "/hosts", "# Kubernetes-managed hosts file.\n127.0.0.1 localhost\n");
    WriteFile(node().work() + "/resolv.conf", "search shop.svc.cluster.local svc.cluster.local\n");
    WriteFile(node().work() + "/pods/1/containers/app/log", "");
  }

  std::string Binary() { return node().work() + "/cpulens"; }

  // Gives a command the hostname and the files that a kubelet does.
  static Command InPod(const std::string& more = "") {
    return {"unshare",
            "--uts",
            "sh",
            "-ec",
            "echo search-0 >/proc/sys/kernel/hostname; mount --bind hosts /etc/hosts\n"
            "mount --bind resolv.conf /etc/resolv.conf\n" +
                more + "\nexec \"$@\"",
            "sh"};
  }

  void StartJvmInPod(LiveContainer& app, const Command& user, const Command& options = {}) {
    app.Start(Joined({InPod(": >/tmp/log; mount --bind pods/1/containers/app/log /tmp/log"), user, Java(options)}));
    app.Says("jvm");
  }

  Finished Exec(const LiveContainer& app, const Command& user, const Command& args, std::vector<std::string> env = {}) {
    const Command enter = {"nsenter", absl::StrCat("--target=", app.pid()), "--pid", "--mount", "--uts", "--cgroup"};
    return test::Run(Joined({enter, user, {Binary()}, args}), {std::move(env), [&] { app.Add(::getpid()); }});
  }

  // In a container of its own that shares the target's pid namespace.
  Finished Debug(const LiveContainer& target, const Command& user, const Command& args) {
    const LiveContainer debugger(node(), target.pod());
    return test::Run(Joined({{"nsenter", absl::StrCat("--target=", target.pid()), "--pid"},
                             Runc(debugger, {"--workdir=" + node().work()}),
                             {"unshare", "--mount-proc"},
                             InPod(),
                             user,
                             {Binary()},
                             args}));
  }

  static json OnlyContainer(const Finished& done) {
    if (done.status > 1) throw std::runtime_error(done.err);
    const json containers = json::parse(done.out).at("containers");
    EXPECT_EQ(containers.size(), 1) << done.out;
    return containers.at(0);
  }

  const Command list_ = {"--list", "-o", "json"};
};

TEST_F(FromInside, ItsOwnUserNeedsNoCapability) {
  LiveContainer app(node(), "search");
  app.SetQuota(1);
  StartJvmInPod(app, AsUser(1234), {"-XX:ActiveProcessorCount=6"});
  const Finished done = Exec(app, AsUser(1234), list_);
  EXPECT_EQ(done.err, "");
  EXPECT_THAT(Names(json::parse(done.out)), ElementsAre("shop/search-0/app:ok"));
  const json found = OnlyContainer(done);
  EXPECT_EQ(found["cgroup"]["quota_cpus"], 1);
  EXPECT_EQ(found["runtimes"][0]["cpus"], app.Says("jvm").cpus);
  EXPECT_THAT(Warnings(found), ElementsAre("exceeds_limit"));
  EXPECT_THAT(found["pools"].dump(), Not(HasSubstr("cpulens")));
  EXPECT_EQ(json::parse(done.out)["node"]["name"], nullptr);

  const std::string text = Exec(app, AsUser(1234), {"--list"}).out;
  for (const char* part : {"shop/search-0/app", "parent's quota", "CPULENS_CPU_LIMIT", "confirm   cpulens --list\n"})
    EXPECT_THAT(text, HasSubstr(part));
  EXPECT_EQ(OnlyContainer(Exec(app, AsUser(1234), {"--inspect", "pid:1", "-o", "json"}))["container"], "app");
}

TEST_F(FromInside, RootReadsRootWithTheDefaultCapabilities) {
  LiveContainer app(node(), "search");
  app.SetQuota(1);
  StartJvmInPod(app, AsRoot());
  const json found = OnlyContainer(Exec(app, AsRoot(), list_));
  EXPECT_EQ(found["state"], "ok");
  EXPECT_EQ(found["runtimes"][0]["cpus"], app.Says("jvm").cpus);
}

TEST_F(FromInside, ADebugContainerFindsAProgramWhoseMainThreadHasEnded) {
  NEEDS("/usr/bin/gcc", "gcc");
  ChangingContainer app(node(), "headless", BuildC("changing.c", {"-pthread"}), {"OMP_NUM_THREADS=8"});
  app.Tell("load libgomp.so.1");
  app.Tell("end-main -");
  ASSERT_TRUE(Eventually([&] { return StatusField(app.pid(), "State").starts_with("Z"); }));
  json found = OnlyContainer(Debug(app, {}, list_));
  EXPECT_EQ(found["cgroup"]["quota_cpus"], 1);
  EXPECT_EQ(found["runtimes"][0]["cpus"], 8);
}

TEST_F(FromInside, AParentsQuotaIsSaidToBeUnseen) {
  LiveContainer app(node(), "search");
  node().Pod("search").SetQuota(0.5);
  app.Start({"sleep", "1h"});
  const json found = OnlyContainer(Exec(app, {}, list_));
  EXPECT_THAT(found["unseen"].dump(), HasSubstr("parent's quota"));
  EXPECT_EQ(Exec(app, {}, {"--list", "--strict"}).status, 3);
}

TEST_F(FromInside, WithTheWholeTreeItSeesTheParentAndNoOtherContainer) {
  LiveContainer other(node(), "other");
  other.Start({"sleep", "1h"});
  const LiveContainer app(node(), "search");
  node().Pod("search").SetQuota(1.5);
  const json found =
      OnlyContainer(test::Run(Joined({Runc(app, {"--view=tree", "--pid"}), AsUser(1234), {Binary()}, list_})));
  EXPECT_EQ(found["id"], app.id());
  EXPECT_EQ(found["state"], "ok");
  EXPECT_EQ(found["cgroup"]["effective_cpus"], 1.5);
  EXPECT_THAT(found["unseen"].dump(), Not(HasSubstr("parent's quota")));
}

TEST_F(FromInside, ACgroupNamespaceHidesOnlyItsId) {
  const LiveContainer app(node(), "search");
  app.SetQuota(1.5);
  const json found =
      OnlyContainer(test::Run(Joined({Runc(app, {"--view=private", "--pid"}), AsUser(1234), {Binary()}, list_})));
  EXPECT_EQ(found["id"], nullptr);
  EXPECT_EQ(found["state"], "ok");
  EXPECT_EQ(found["cgroup"]["quota_cpus"], 1.5);
}

TEST_F(FromInside, TheTenantsTokenIsNotUsedUnasked) {
  LiveContainer app(node(), "search");
  app.Start({"sleep", "1h"});
  WriteFile(node().work() + "/token", "a-token");
  const Finished done =
      Exec(app, {}, {"--once", "--kube-token-file", node().work() + "/token"},
           {"KUBERNETES_SERVICE_HOST=127.0.0.1", absl::StrCat("KUBERNETES_SERVICE_PORT=", Agent(node()).port())});
  EXPECT_EQ(done.err, "");
  EXPECT_THAT(done.out, HasSubstr("cpulens_container_info"));
  EXPECT_THAT(done.out, Not(HasSubstr("cpulens_kube_api_up")));
}

TEST_F(FromInside, TheRulesGetTheSameFactsAsFromTheNode) {
  const auto facts = [](const Finished& done) {
    const json containers = json::parse(done.out).at("containers");
    EXPECT_EQ(containers.size(), 1) << done.out;
    const json runtime = containers.at(0).at("facts").at("runtimes").at(0);
    return json{runtime["sighting"]["runtime"], runtime["settings"]["view"], runtime["settings"]["limits"]["share"],
                runtime["settings"]["limits"]["quotas"][0], runtime["settings"]["limits"]["cpuset"]};
  };
  for (const char* view : {"--view=private", "--view=host", "--view=tree"}) {
    LiveContainer app(node(), "search");
    app.SetQuota(1);
    app.Start(Java(), {}, {view});
    app.Says("jvm");
    const json from_node = facts(Call({{"--record", "-"}}));
    EXPECT_EQ(facts(Exec(app, {}, {"--record", "-"})), from_node) << view;
    EXPECT_EQ(facts(Debug(app, {}, {"--record", "-"})), from_node) << view;
  }
}

TEST_F(FromInside, ADebugContainerExplainsItsTarget) {
  LiveContainer app(node(), "search");
  app.SetQuota(1);
  StartJvmInPod(app, AsUser(1234));
  for (const Command& user : {AsUser(1234), AsRoot(",+sys_ptrace")}) {
    const Finished done = Debug(app, user, list_);
    const json found = OnlyContainer(done);
    EXPECT_THAT(Names(json::parse(done.out)), ElementsAre("shop/search-0/app:ok")) << done.out;
    EXPECT_EQ(found["id"], app.id());
    EXPECT_EQ(found["cgroup"]["quota_cpus"], 1);
    EXPECT_EQ(found["runtimes"][0]["cpus"], app.Says("jvm").cpus);
  }
  const std::string told = node().work() + "/termination-log";
  WriteFile(told, "");
  std::filesystem::permissions(told, std::filesystem::perms::all);
  const Finished stranger = Debug(app, AsUser(4321), Joined({list_, {"--denied-user-file", told}}));
  EXPECT_EQ(ReadFile(told), "1234:1234");
  EXPECT_THAT(stranger.err, HasSubstr("uid 1234 and gid 1234"));
  const json denied = OnlyContainer(stranger);
  EXPECT_EQ(denied["container"], "app");
  EXPECT_EQ(denied["state"], "denied");
  EXPECT_EQ(denied["cgroup"]["effective_cpus"], nullptr);
  EXPECT_THAT(denied["problems"].dump(), HasSubstr("uid 1234"));
}

}  // namespace
}  // namespace cpulens::test
