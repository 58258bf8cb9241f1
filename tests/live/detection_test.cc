// Each runtime is recognised on a live process, and the version and count are what that process prints.
#include <absl/strings/str_split.h>

#include <filesystem>
#include <list>

#include "live/fixture.h"
#include "live/gate.h"

namespace cpulens::test {
namespace {

class Detection : public LiveTest {
 protected:
  // A quota below the cpuset tells the runtimes that read it from those that do not.
  LiveContainer& Start(const std::string& pod, const Command& command, const std::vector<std::string>& env = {}) {
    LiveContainer& container = containers_.emplace_back(node(), pod);
    container.SetQuota(1);
    container.Start(command, env);
    return container;
  }

  // Starts on first use.
  const Agent& agent() { return agent_ ? *agent_ : agent_.emplace(node()); }

  void ExpectBelief(const LiveContainer& container, const std::string& runtime, const Belief& belief) {
    SCOPED_TRACE(container.pod());
    const Labels labels = RuntimeIn(container, runtime, {{"version", belief.version}});
    EXPECT_TRUE(agent().Shows("cpulens_runtime_cpus", labels, belief.cpus));
    EXPECT_EQ(Inspect(container)["problems"], json::array());
  }

  // Returns the runtime as --inspect has it.
  json ExpectOnly(const LiveContainer& container, const std::string& runtime) {
    ExpectBelief(container, runtime, container.Says(runtime));
    json runtimes = Inspect(container)["runtimes"];
    EXPECT_EQ(runtimes.size(), 1) << runtimes;
    return runtimes[0];
  }

 private:
  std::list<LiveContainer> containers_;
  std::optional<Agent> agent_;
};

TEST_F(Detection, Go) {
  NEEDS("/usr/bin/go", "golang-go");
  const std::string plain = BuildGo("plain");
  const std::string doomed = node().work() + "/doomed";
  std::filesystem::copy_file(plain, doomed);
  const LiveContainer& deleted = Start("deleted", {doomed});
  deleted.Says("go");
  std::filesystem::remove(doomed);

  ExpectOnly(deleted, "go");
  ExpectOnly(Start("plain", {plain}), "go");
  ExpectOnly(Start("stripped", {BuildGo("stripped", "-ldflags=-s -w")}), "go");
  EXPECT_EQ(ExpectOnly(Start("override", {plain}, {"GOMAXPROCS=5"}), "go")["cpus"], 5);
}

TEST_F(Detection, Node) {
  NEEDS("/usr/bin/node", "nodejs");
  ExpectOnly(Start("web", {"/usr/bin/node", Script("count.js")}), "node");
}

TEST_F(Detection, PythonAndItsForkedWorkersAreOneEntry) {
  NEEDS("/usr/bin/python3", "python3");
  EXPECT_EQ(ExpectOnly(Start("web", {"/usr/bin/python3", Script("count.py"), "9"}), "python")["processes"], 10);
}

TEST_F(Detection, RubyThatRetitlesItself) {
  NEEDS("/usr/bin/ruby", "ruby");
  ExpectOnly(Start("web", {"/usr/bin/ruby", Script("count.rb")}), "ruby");
}

TEST_F(Detection, NginxWithAutomaticWorkers) {
  NEEDS("/usr/sbin/nginx", "nginx-light");
  const LiveContainer& proxy =
      Start("proxy", {"sh", "-c", "exec /usr/sbin/nginx -e stderr -c \"$0\" 2>&1", Script("nginx.conf")});
  const int online = static_cast<int>(::sysconf(_SC_NPROCESSORS_ONLN));
  ASSERT_TRUE(Eventually([&] { return Occurrences(proxy.out(), "start worker process ") == online; })) << proxy.out();
  const std::vector<std::string> banner = absl::StrSplit(proxy.out(), "nginx/");
  ExpectBelief(proxy, "nginx", {banner.at(1).substr(0, banner.at(1).find_first_of(" \n")), online});
  EXPECT_TRUE(InspectUntil(proxy, [](json& report) { return report["runtimes"][0]["cpus_basis"] == "observed"; }));
}

TEST_F(Detection, HaproxyAndItsWorkerAreOneEntry) {
  NEEDS("/usr/sbin/haproxy", "haproxy");
  const std::string config = node().work() + "/haproxy.cfg";
  WriteFile(config, "global\n nbthread 3\n maxconn 10\n stats socket /tmp/stats\n");
  const LiveContainer& proxy = Start("proxy", {"/usr/sbin/haproxy", "-W", "-db", "-f", config});
  ASSERT_TRUE(InspectUntil(proxy, [](json& report) {
    return report["runtimes"].size() == 1 && report["runtimes"][0]["cpus_basis"] == "observed" &&
           report["runtimes"][0]["cpus"] == 3 && report["runtimes"][0]["cpus_by_rule"] == 3 &&
           report["runtimes"][0]["processes"] == 2 && report["findings"].size() == 1;
  }));
  json report = Inspect(proxy);
  EXPECT_THAT(test::Run({"/usr/sbin/haproxy", "-v"}).out,
              HasSubstr("version " + report["runtimes"][0]["version"].get<std::string>()));
  EXPECT_THAT(report["findings"][0]["fix"], HasSubstr("nbthread 1"));
}

TEST_F(Detection, HaproxyInAnEmptyChrootIsObservedAndHasNoProblem) {
  NEEDS("/usr/sbin/haproxy", "haproxy");
  const std::string config = node().work() + "/haproxy.cfg";
  WriteFile(config, "global\n nbthread 3\n maxconn 10\n stats socket /tmp/stats\n chroot /usr/share/doc\n");
  const LiveContainer& proxy = Start("proxy", {"/usr/sbin/haproxy", "-db", "-f", config});
  ASSERT_TRUE(InspectUntil(proxy, [](json& report) {
    return report["runtimes"].size() == 1 && report["runtimes"][0]["cpus_basis"] == "observed" &&
           report["runtimes"][0]["cpus"] == 3;
  }));
  json report = Inspect(proxy);
  EXPECT_EQ(report["runtimes"][0]["cpus_by_rule"], nullptr);  // Its configuration is outside the chroot.
  EXPECT_EQ(report["problems"], json::array());
}

TEST_F(Detection, Erlang) {
  NEEDS("/usr/bin/erlc", "erlang-base");
  Build("count.erl", {"/usr/bin/erlc"}, "count.beam");
  const Command erl = {"/usr/bin/erl", "-noinput", "-pa", node().work(), "-s", "count", "main"};
  const auto expect_agreement = [&](const LiveContainer& container) {
    Belief belief = container.Says("erlang");
    // OTP 27.3 is reported as 27.3.0.
    if (Occurrences(belief.version, ".") == 1) belief.version += ".0";
    ExpectBelief(container, "erlang", belief);
  };
  expect_agreement(Start("queue", erl, {"HOME=/tmp"}));
  expect_agreement(Start("override", erl, {"HOME=/tmp", "ERL_FLAGS=+S 3:3"}));
}

TEST_F(Detection, Rust) {
  NEEDS("/usr/bin/rustc", "rustc");
  const std::vector<std::string> words =
      absl::StrSplit(test::Run({"/usr/bin/rustc", "--version"}).out, absl::ByAnyChar(" \n"));
  ExpectOnly(Start("proxy", {Build("count.rs", {"/usr/bin/rustc"}, "count"), words.at(1)}), "rust");
}

TEST_F(Detection, OpenMp) {
  NEEDS("/usr/bin/gcc", "gcc");
  const std::string program = BuildC("count_openmp.c", {"-fopenmp"});
  ExpectOnly(Start("plain", {program}), "openmp");
  EXPECT_EQ(ExpectOnly(Start("override", {program}, {"OMP_NUM_THREADS=3"}), "openmp")["cpus"], 3);
}

TEST_F(Detection, OpenBlasThatIsLoadedLater) {
  NEEDS("/usr/lib/python3/dist-packages/numpy", "python3-numpy");
  NEEDS("/usr/share/doc/libopenblas0-pthread", "libopenblas0-pthread");
  const Gate gate(node().work());
  const Command python = {"/usr/bin/python3", Script("count_blas.py")};
  const LiveContainer& plain = Start("plain", python);
  const LiveContainer& limited = Start("override", python, {"OPENBLAS_NUM_THREADS=1"});
  ASSERT_TRUE(agent().Until([](const Metrics& now) { return now.Find("cpulens_runtime_cpus").size() == 2; }));
  gate.LetOneThrough();
  gate.LetOneThrough();
  ExpectBelief(plain, "openblas", plain.Says("openblas", 2));
  ExpectBelief(limited, "openblas", limited.Says("openblas", 1));
}

TEST_F(Detection, TwoRuntimesInOneContainer) {
  NEEDS("/usr/bin/go", "golang-go");
  NEEDS("/usr/bin/python3", "python3");
  const LiveContainer& both = Start("both", {"sh", "-c", "GOMAXPROCS=7 \"$0\" & /usr/bin/python3 \"$1\" 0; exit",
                                             BuildGo("plain"), Script("count.py")});
  ExpectBelief(both, "go", both.Says("go", 7));
  ExpectBelief(both, "python", both.Says("python"));
  EXPECT_EQ(Inspect(both)["runtimes"].size(), 2);
}

}  // namespace
}  // namespace cpulens::test
