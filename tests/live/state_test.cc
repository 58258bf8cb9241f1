// The state file when it is shared, damaged or out of reach.
#include <csignal>
#include <filesystem>

#include "live/fixture.h"

namespace cpulens::test {
namespace {

class StateFile : public WatchedJvmTest {
 protected:
  std::string path() { return node().state_dir() + "/state.jsonl.gz"; }
  void Write(const std::string& text) {
    WriteFile(path() + ".text", text);
    test::Run({"sh", "-c", R"(gzip <"$0.text" >"$0")", path()});
  }

  void ExpectSetAside(const std::string& text, const std::string& word) {
    Write(text);
    const std::string content = ReadFile(path());
    const Agent agent(node());
    EXPECT_EQ(Occurrences(agent.log(), "set aside"), 1) << agent.log();
    EXPECT_THAT(agent.log(), HasSubstr(word));
    EXPECT_EQ(agent.Scrape().Value("cpulens_state_file_ok"), 1);
    EXPECT_EQ(json::parse(node().StoredHistories())["format"], 2);
    std::vector<std::string> kept;
    for (const auto& file : std::filesystem::directory_iterator(node().state_dir())) {
      if (file.path().string().starts_with(path() + "." + word)) kept.push_back(ReadFile(file.path()));
    }
    EXPECT_THAT(kept, testing::ElementsAre(content));
  }
};

TEST_F(StateFile, PassesFromOneAgentToTheNextInARollout) {
  Agent old_agent(node());
  LiveContainer early(node(), "early");
  old_agent.AwaitReadingOf(early);
  StartJvm(early);
  ASSERT_TRUE(old_agent.Shows("cpulens_runtime_cpus", {}, 2));
  early.SetQuota(1);
  ASSERT_TRUE(old_agent.Shows("cpulens_runtime_cpu_changes_total", {}, 1));

  Agent new_agent(node());
  LiveContainer late(node(), "late");
  late.SetQuota(1);
  old_agent.AwaitReadingOf(late);
  new_agent.AwaitReadingOf(late);
  StartJvm(late);
  const auto expect_both = [&](const Agent& agent) {
    EXPECT_TRUE(agent.Shows("cpulens_runtime_start_cpus", RuntimeIn(early, "jvm", {{"basis", "observed"}}), 2));
    EXPECT_TRUE(agent.Shows("cpulens_runtime_cpu_changes_total", RuntimeIn(early, "jvm"), 1));
    EXPECT_TRUE(agent.Shows("cpulens_runtime_start_cpus", RuntimeIn(late, "jvm", {{"basis", "observed"}}), 1));
    EXPECT_EQ(agent.Scrape().Value("cpulens_state_file_ok"), 1);
    EXPECT_THAT(agent.log(), Not(HasSubstr("state")));
  };
  expect_both(old_agent);
  ASSERT_EQ(old_agent.Stop(SIGTERM), 0);
  expect_both(new_agent);

  late.SetQuota(2);
  ASSERT_TRUE(InspectUntil(
      late, [](json& report) { return report["history"].size() == 2 && report["history"][1]["seen_live"] == true; }));
  ASSERT_EQ(new_agent.Stop(SIGTERM), 0);
  expect_both(Agent(node()));
}

TEST_F(StateFile, ThatIsCorruptIsSetAside) { ExpectSetAside(R"({"format":1,"boot_id":"x","contai)", "corrupt"); }

TEST_F(StateFile, ThatIsNewerIsSetAside) { ExpectSetAside("{\"format\":1000}\nunknown\n", "newer"); }

TEST_F(StateFile, OfAnotherBootIsIgnored) {
  Agent agent(node());
  LiveContainer app(node(), "search");
  agent.AwaitReadingOf(app);
  StartJvm(app);
  ASSERT_TRUE(agent.Shows("cpulens_runtime_start_cpus", {{"basis", "observed"}}, 2));
  ASSERT_EQ(agent.Stop(SIGTERM), 0);
  ASSERT_EQ(Inspect(app)["runtimes"][0]["start_basis"], "observed");
  const std::string text = node().StoredHistories();
  json header = json::parse(text.substr(0, text.find('\n')));
  header["boot_id"] = "another";
  Write(header.dump() + text.substr(text.find('\n')));
  EXPECT_EQ(Agent(node()).Scrape().Value("cpulens_runtime_start_cpus", {{"basis", "assumed"}}), 2);
}

TEST_F(StateFile, ThatCannotBeWrittenGivesOneWarningUntilItCan) {
  // This stops root too, since the agent has given up its capabilities.
  std::filesystem::create_directory(node().state_dir());
  std::filesystem::permissions(node().state_dir(), std::filesystem::perms(0555));
  const Agent agent(node(), {{"--interval", "100ms"}});
  LiveContainer app(node(), "search");
  StartJvm(app);
  app.SetQuota(1);
  EXPECT_TRUE(agent.Shows("cpulens_runtime_cpus", {}, 1));
  EXPECT_EQ(agent.Scrape().Value("cpulens_state_file_ok"), 0);
  EXPECT_EQ(agent.Get("/healthz").status, 200);
  EXPECT_EQ(Occurrences(agent.log(), "warning"), 1) << agent.log();
  EXPECT_THAT(agent.log(), HasSubstr(node().state_dir()));

  std::filesystem::permissions(node().state_dir(), std::filesystem::perms(0755));
  ASSERT_TRUE(agent.Shows("cpulens_state_file_ok", {}, 1));
  EXPECT_THAT(node().StoredHistories(), HasSubstr(app.id()));
}

}  // namespace
}  // namespace cpulens::test
