// Readers that stop, die or hang cost at most one container's answer.
#include <absl/strings/str_cat.h>

#include <csignal>
#include <list>

#include "live/fixture.h"
#include "live/gate.h"

namespace cpulens::test {
namespace {

class Readers : public LiveJvmTest {
 protected:
  static Flags Impatient() { return {{"--interval", "100ms"}, {"--read-timeout", "500ms"}}; }

  // Only a reader can tell the agent of a new JVM.
  void ExpectToFindANewJvm(const Agent& agent) {
    LiveContainer fresh(node(), "fresh");
    StartJvm(fresh);
    EXPECT_TRUE(agent.Shows("cpulens_runtime_cpus", RuntimeIn(fresh, "jvm"), 2));
    EXPECT_EQ(agent.Get("/healthz").status, 200);
  }

  static bool HasTwoReadersOtherThan(const Agent& agent, pid_t old) {
    const std::vector<pid_t> readers = agent.Readers();
    return readers.size() == 2 && readers[0] != old && readers[1] != old;
  }
};

class HangingReads : public Readers {
 protected:
  void SetUp() override {
    NEEDS("/dev/fuse", "a kernel with FUSE");
    NEEDS("/usr/bin/gcc", "gcc");
    Readers::SetUp();
  }

  // Until the result is destroyed, a read of the JVM's hsperfdata never returns.
  std::unique_ptr<Child> Hang(const LiveContainer& jvm) {
    auto server = std::make_unique<Child>(Command{"nsenter", "--mount", "--target", absl::StrCat(jvm.pid()),
                                                  BuildC("silent_fs.c"), "/tmp/hsperfdata_root"});
    Eventually([&] { return !server->out().empty() || server->Wait({}) >= 0; });
    if (server->out().empty()) throw std::runtime_error("cannot mount: " + server->err());
    return server;
  }
};

TEST_F(Readers, OneThatIsStoppedIsReplaced) {
  LiveContainer app(node(), "search");
  StartJvm(app);
  const Agent agent(node(), Impatient());
  ASSERT_TRUE(Eventually([&] { return HasTwoReadersOtherThan(agent, 0); }));
  const pid_t active = agent.Readers().front();
  ::kill(active, SIGSTOP);
  app.SetQuota(1);
  EXPECT_TRUE(agent.Shows("cpulens_container_quota_cpus", {}, 1));
  EXPECT_TRUE(Eventually([&] { return HasTwoReadersOtherThan(agent, active); }));
  EXPECT_TRUE(agent.Until([](const Metrics& now) { return now.Value("cpulens_reader_restarts_total") >= 1; }));
  ExpectToFindANewJvm(agent);
}

TEST_F(Readers, EitherIsReplacedWhenKilled) {
  const Agent agent(node());
  for (const int which : {0, 1}) {
    const pid_t victim = agent.Readers().at(which);
    ::kill(victim, SIGKILL);
    ASSERT_TRUE(Eventually([&] { return HasTwoReadersOtherThan(agent, victim); }));
    ExpectToFindANewJvm(agent);
    EXPECT_EQ(agent.Scrape().Value("cpulens_reader_restarts_total"), which + 1);
  }
}

TEST_F(Readers, ANewOneKeepsWhatWasLearntBeforeAProcessRetitledItself) {
  NEEDS("/usr/bin/gcc", "gcc");
  const Gate gate(node().work());
  LiveContainer app(node(), "search");
  app.Start({BuildC("retitle.c", {"-fopenmp"})}, {"OMP_NUM_THREADS=3"});
  app.Says("openmp", 3);
  const Agent agent(node(), {{"--interval", "100ms"}});
  gate.LetOneThrough();
  app.Says("retitled");
  ASSERT_TRUE(Eventually([&] { return HasTwoReadersOtherThan(agent, 0); }));
  const pid_t active = agent.Readers().front();
  ::kill(active, SIGKILL);
  ExpectToFindANewJvm(agent);
  // A reader that was killed while it read this container has it blamed, and read again only after a pause.
  EXPECT_TRUE(agent.Shows("cpulens_runtime_cpus", RuntimeIn(app, "openmp"), 3));
}

TEST_F(Readers, ItRecoversWhenBothAreStopped) {
  const Agent agent(node(), Impatient());
  for (const pid_t reader : agent.Readers()) ::kill(reader, SIGSTOP);
  ExpectToFindANewJvm(agent);
}

TEST_F(Readers, LosingBothFailsTheHealthCheckButNotTheScrapes) {
  LiveContainer app(node(), "search");
  StartJvm(app);
  const Agent agent(node());
  const std::vector<pid_t> readers = agent.Readers();
  // Neither may get the time to start the other's replacement.
  agent.Pause();
  for (const pid_t reader : readers) ::kill(reader, SIGKILL);
  ASSERT_TRUE(Eventually([&] { return HasEnded(readers.at(0)) && HasEnded(readers.at(1)); }));
  agent.Resume();
  EXPECT_TRUE(Eventually([&] { return agent.Get("/healthz").status == 503; }));
  app.SetQuota(1);
  EXPECT_TRUE(agent.Shows("cpulens_container_quota_cpus", {}, 1));
  EXPECT_EQ(Occurrences(agent.log(), "readers are lost"), 1) << agent.log();
}

// A replacement that is held back shows as a rescan that finds no reader. A slow machine earns new replacements
// meanwhile, so it takes more kills there.
TEST_F(Readers, ReplacementsAreRationedAfterABurst) {
  constexpr int kBurst = 10;
  LiveContainer idle(node(), "idle");
  idle.Start({"sleep", "infinity"});
  const Agent agent(node(), {{"--interval", "100ms"}});
  const pid_t active = agent.Readers().front();
  int killed = 0;
  while (agent.Scrape().Value("cpulens_read_errors_total", {{"reason", "timeout"}}).value_or(0) == 0) {
    ASSERT_LT(killed++, 10 * kBurst) << "no replacement was held back";
    const pid_t spare = agent.Readers().back();
    ASSERT_NE(spare, active);
    // It has introduced itself by the time that it waits for work.
    ASSERT_TRUE(Eventually([&] { return StatusField(spare, "State").starts_with('S'); }));
    ::kill(spare, SIGKILL);
    ASSERT_TRUE(Eventually([&] {
      EXPECT_EQ(agent.Get("/healthz").status, 200);
      return HasTwoReadersOtherThan(agent, spare);
    }));
  }
  EXPECT_GT(killed, kBurst);
  ExpectToFindANewJvm(agent);
}

TEST_F(HangingReads, MarkOnlyTheirContainer) {
  LiveContainer stuck(node(), "stuck");
  LiveContainer other(node(), "other");
  StartJvm(stuck);
  StartJvm(other);
  const auto hang = Hang(stuck);
  const Agent agent(node(), Impatient());
  ASSERT_TRUE(agent.Shows("cpulens_container_info", {{"pod", "stuck"}, {"state", "timeout"}}, 1));
  EXPECT_GE(agent.Scrape().Value("cpulens_read_errors_total", {{"reason", "timeout"}}), 1);
  other.SetQuota(1);
  stuck.SetQuota(0.5);
  EXPECT_TRUE(agent.Shows("cpulens_runtime_cpus", RuntimeIn(other, "jvm"), 1));
  EXPECT_TRUE(agent.Shows("cpulens_container_quota_cpus", {{"pod", "stuck"}}, 0.5));
  EXPECT_TRUE(agent.Shows("cpulens_containers", {{"state", "timeout"}}, 1));
  ExpectToFindANewJvm(agent);

  const Finished report = Call({{"--inspect", "stuck"}, {"--read-timeout", "200ms"}});
  EXPECT_EQ(report.status, 0);
  EXPECT_THAT(report.out, HasSubstr("did not finish in time"));
  // Its read timeout is longer than the tests' own, so this passes only if no other container is read.
  EXPECT_EQ(Call({{"--inspect", "other"}, {"--read-timeout", "10m"}}).status, 1);
}

TEST_F(HangingReads, HoldABoundedNumberOfReaders) {
  constexpr int kMaxStuck = 8;
  constexpr int kContainers = kMaxStuck + 3;
  std::list<LiveContainer> containers;
  std::vector<std::unique_ptr<Child>> hangs;
  for (int i = 0; i < kContainers; ++i) {
    StartJvm(containers.emplace_back(node(), absl::StrCat("stuck-", i)));
    hangs.push_back(Hang(containers.back()));
  }
  const Agent agent(node(), {{"--interval", "100ms"}, {"--read-timeout", "200ms"}});
  ASSERT_TRUE(agent.Shows("cpulens_containers", {{"state", "timeout"}}, kContainers));
  EXPECT_LE(agent.Readers().size(), kMaxStuck + 2);
  EXPECT_EQ(agent.Get("/healthz").status, 200);
  hangs.clear();
  EXPECT_TRUE(Eventually([&] { return HasTwoReadersOtherThan(agent, 0); }));
  ExpectToFindANewJvm(agent);
}

}  // namespace
}  // namespace cpulens::test
