// What the agent may do, what it does when it may not, and what it keeps to itself.
#include <absl/strings/str_cat.h>
#include <linux/capability.h>

#include <csignal>
#include <filesystem>

#include "live/fixture.h"

namespace cpulens::test {
namespace {

class Rights : public LiveJvmTest {
 protected:
  static Command WithCapabilities(const std::string& added) {
    return {"setpriv", "--inh-caps=-all", "--bounding-set=-all" + added};
  }

  void StartJvmAsNobody(LiveContainer& container, const Command& options = {}) {
    Command command = {"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"};
    for (const std::string& word : Java(options)) command.push_back(word);
    container.Start(command);
    container.Says("jvm");
  }

  static void ExpectConfined(pid_t pid, uint64_t capabilities) {
    SCOPED_TRACE(StatusField(pid, "Name"));
    for (const auto& thread : std::filesystem::directory_iterator(absl::StrCat("/proc/", pid, "/task"))) {
      const pid_t id = std::stoi(thread.path().filename());
      const auto set = [&](const char* name) { return std::stoull(StatusField(id, name), nullptr, 16); };
      for (const char* name : {"CapEff", "CapPrm", "CapBnd"}) EXPECT_EQ(set(name), capabilities) << name;
      for (const char* name : {"CapInh", "CapAmb"}) EXPECT_EQ(set(name), 0) << name;
      EXPECT_EQ(StatusField(id, "NoNewPrivs"), "1");
      // The tests may run under a filter themselves.
      EXPECT_GT(std::stoi(StatusField(id, "Seccomp_filters")), std::stoi(StatusField(::getpid(), "Seccomp_filters")));
    }
    EXPECT_THAT(ReadFile(absl::StrCat("/proc/", pid, "/limits")), testing::ContainsRegex("core file size +0 +0 "));
  }
};

TEST_F(Rights, OnlyTheReadersKeepCapabilities) {
  const Agent agent(node());
  ExpectConfined(agent.pid(), 0);
  const pid_t replaced = agent.Readers().front();
  ::kill(replaced, SIGKILL);
  LiveContainer app(node(), "search");
  StartJvm(app);
  ASSERT_TRUE(agent.Shows("cpulens_runtime_cpus", {}, 2));
  ASSERT_TRUE(Eventually([&] { return agent.Readers().size() == 2 && agent.Readers().front() != replaced; }));
  for (const pid_t reader : agent.Readers())
    ExpectConfined(reader, CAP_TO_MASK(CAP_SYS_PTRACE) | CAP_TO_MASK(CAP_DAC_READ_SEARCH));
}

TEST_F(Rights, TwoCapabilitiesAreEnoughToReadAnotherUsersJvm) {
  LiveContainer app(node(), "search");
  StartJvmAsNobody(app, {"-XX:ActiveProcessorCount=3"});
  const Agent agent(node(), {}, WithCapabilities(",+sys_ptrace,+dac_read_search"));
  const Metrics metrics = agent.Scrape();
  EXPECT_EQ(metrics.Value("cpulens_container_info", {{"state", "ok"}}), 1);
  EXPECT_EQ(metrics.Value("cpulens_runtime_cpus", {{"version", app.Says("jvm").version}}), 3);
  for (const Sample& errors : metrics.Find("cpulens_read_errors_total")) EXPECT_EQ(errors.value, 0);
}

TEST_F(Rights, WithoutCapabilitiesItGivesTheCgroupAndNamesThemOnce) {
  LiveContainer first(node(), "first");
  StartJvmAsNobody(first);
  const Agent agent(node(), {}, WithCapabilities(""));
  LiveContainer second(node(), "second");
  StartJvmAsNobody(second);
  second.SetQuota(0.5);
  EXPECT_TRUE(agent.Shows("cpulens_containers", {{"state", "denied"}}, 2));
  EXPECT_TRUE(agent.Shows("cpulens_container_quota_cpus", {{"pod", "second"}}, 0.5));
  EXPECT_TRUE(agent.Scrape().Find("cpulens_runtime_cpus").empty());
  EXPECT_EQ(agent.Get("/healthz").status, 200);
  EXPECT_EQ(Occurrences(agent.log(), "CAP_SYS_PTRACE"), 1) << agent.log();
  EXPECT_EQ(Occurrences(agent.log(), "CAP_DAC_READ_SEARCH"), 1) << agent.log();
}

TEST_F(Rights, WithOneCapabilityItNamesTheOtherAndGuessesNoCount) {
  LiveContainer app(node(), "search");
  StartJvmAsNobody(app);
  const Agent agent(node(), {}, WithCapabilities(",+sys_ptrace"));
  EXPECT_EQ(agent.Scrape().Value("cpulens_container_info", {{"state", "denied"}}), 1);
  // The environment, which it cannot read, could hold an override.
  EXPECT_TRUE(agent.Scrape().Find("cpulens_runtime_cpus").empty()) << agent.Scrape().text();
  EXPECT_EQ(Occurrences(agent.log(), "CAP_DAC_READ_SEARCH"), 1) << agent.log();
  EXPECT_THAT(agent.log(), Not(HasSubstr("CAP_SYS_PTRACE")));
}

TEST_F(Rights, WithoutHostPidsItGivesTheCgroupAndSaysWhy) {
  LiveContainer app(node(), "search");
  app.SetQuota(1);
  StartJvm(app);
  const Agent agent(node(), {}, {"unshare", "--pid", "--kill-child", "--mount-proc"});
  const Metrics metrics = agent.Scrape();
  EXPECT_EQ(metrics.Value("cpulens_host_pids_visible"), 0);
  EXPECT_EQ(metrics.Value("cpulens_container_info", {{"pod", "search"}, {"state", "denied"}}), 1);
  EXPECT_EQ(metrics.Value("cpulens_container_quota_cpus"), 1);
  EXPECT_TRUE(metrics.Find("cpulens_runtime_cpus").empty());
  EXPECT_EQ(Occurrences(agent.log(), "hostPID"), 1) << agent.log();
}

TEST_F(Rights, ASecretOfAContainerIsInNoOutput) {
  const std::string secret = "swordfish";
  const std::string option = "-Dpassword=" + secret;
  const std::string file = secret + ".options";
  WriteFile(node().work() + "/" + file, option + " -XX:ActiveProcessorCount=8");
  Agent agent(node());
  LiveContainer app(node(), "search");
  app.SetQuota(1);
  StartJvm(app, {option, "@" + file}, {"TOKEN=" + secret, "JAVA_TOOL_OPTIONS=" + option});
  ASSERT_TRUE(agent.Shows("cpulens_runtime_cpus", {}, 8));

  std::string said = agent.Scrape().text();
  // A complaint about the file must not give it away either.
  for (const bool file_is_there : {true, false}) {
    if (!file_is_there) std::filesystem::remove(node().work() + "/" + file);
    for (const Flags& flags : std::vector<Flags>{{{"--once", ""}},
                                                 {{"--list", ""}},
                                                 {{"--list", ""}, {"--output", "json"}},
                                                 {{"--inspect", "search"}},
                                                 {{"--inspect", "search"}, {"--since", "1h"}, {"--output", "html"}},
                                                 {{"--inspect", "search"}, {"--what-if", "limit=2"}}}) {
      const Finished call = Call(flags);
      EXPECT_THAT(call.out, HasSubstr("search"));
      said += call.out + call.err;
    }
  }
  said += agent.Get("/facts?since=1h").body;
  ASSERT_EQ(agent.Stop(SIGTERM), 0);
  said += agent.log();
  for (const auto& state : std::filesystem::directory_iterator(node().state_dir()))
    said += test::Run({"zcat", "-f", state.path()}).out;
  EXPECT_THAT(said, HasSubstr("\"steps\""));
  EXPECT_THAT(said, HasSubstr("start_ticks"));
  EXPECT_THAT(said, Not(HasSubstr(secret)));
}

}  // namespace
}  // namespace cpulens::test
