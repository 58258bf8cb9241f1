// Random lives of containers under the real loop, with real events. Each runtime is a .NET, which counts once and
// shows no count, so the agent can know its start only by watching.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include <filesystem>

#include "agent/watch_loop.h"
#include "support/files.h"
#include "unit/forecasts.h"
#include "unit/simulated_node.h"

namespace cpulens::test {
namespace {

struct Weather {
  double stall_chance = 0;
  SimulatedReaders::Faults readers;
  bool restarts = false;
  absl::Duration quiet_after_exec;  // No resize comes sooner, and the last write is 10 ms before the exec.
};

struct Outcomes {
  int nodes = 0;
  int runtimes = 0;
  int observed = 0;
  int wrong_guesses = 0;
};

class Simulation {
 public:
  static constexpr int kContainers = 20;

  Simulation(uint64_t seed, const Weather& weather) : weather_(weather), dice_(seed) {
    WriteFile(files_ / "root/sys/devices/system/cpu/online", absl::StrCat("0-", kNodeCpus - 1, "\n"));
    WriteFile(files_ / "root/sys/fs/cgroup/cgroup.controllers", "cpu memory\n");
    std::filesystem::create_directory(files_ / "root/sys/fs/cgroup/docker");
  }

  void Run(Outcomes& tally) {
    StartAgent();
    const absl::Duration end = agenda_.now() + absl::Seconds(30);
    for (int number = 1; number <= kContainers; ++number) PlanLife(number);
    if (weather_.restarts)
      agenda_.Plan(Soon(), [this] { clock_.StepWallClock(absl::Seconds(dice_.Between(-99, 99))); });
    for (absl::Duration next = weather_.restarts ? Soon() : end; next < end; next = Soon()) {
      RunUntil(next);
      RestartAgent();
    }
    RunUntil(end);
    for (const auto& [pid, truth] : truths_) {
      ++tally.runtimes;
      tally.observed += truth.observed ? 1 : 0;
      tally.wrong_guesses += truth.guessed_wrong ? 1 : 0;
    }
  }

 private:
  using Program = SimulatedProcess::Program;
  static constexpr int kNodeCpus = 64;

  struct Container {
    std::string path;
    int cpus = kNodeCpus;
    std::vector<int> pids;
    int agent = 0;  // The one that ran at its birth.
    bool ended = false;
  };
  struct Truth {
    int container = 0;
    int cpus = 0;
    bool observed = false;
    bool guessed_wrong = false;
  };

  absl::Duration Soon() { return agenda_.now() + absl::Milliseconds(dice_.Between(1, 15'000)); }
  absl::Duration Brief() { return dice_.Span(absl::Microseconds(100), absl::Milliseconds(200)); }

  void SetQuota(Container& container, int cpus) {
    if (container.ended) return;
    container.cpus = cpus;
    WriteFile(container.path + "/cpu.max", absl::StrCat(cpus * 100000, " 100000\n"));
  }

  static void ListMembers(const Container& container) {
    std::string list;
    for (const int pid : container.pids) absl::StrAppend(&list, pid, "\n");
    WriteFile(container.path + "/cgroup.procs", list);
  }

  void Fork(int pid, absl::Duration time) {
    processes_[pid].stat.start_ticks = time / (absl::Seconds(1) / kTicksPerSecond);
  }

  static void Join(Container& container, int pid) {
    container.pids.push_back(pid);
    ListMembers(container);
  }

  void Exec(int pid, Program program) {
    SimulatedProcess& process = processes_.at(pid);
    process.program = program;
    process.stat.asleep = program == Program::kShell;
    ++process.stat.image;
  }

  // Returns when it has counted.
  absl::Duration PlanRuntime(int number, int pid, absl::Duration exec) {
    agenda_.Plan(exec, [=, this] { Exec(pid, Program::kRuntime); });
    const absl::Duration counts = exec + Brief();
    agenda_.Plan(counts, [=, this] { truths_[pid] = {number, containers_[number].cpus}; });
    agenda_.Plan(counts + Brief(), [=, this] { processes_.at(pid).stat.asleep = true; });
    return counts;
  }

  // The process joins before the limits are written, as under runc and crun, or after. Returns when both are done.
  absl::Duration PlanCreation(int number, int pid) {
    Container& container = containers_[number];
    container.path = absl::StrFormat("%s/%012d%052d", files_ / "root/sys/fs/cgroup/docker", number, 0);
    const absl::Duration born = Soon();
    agenda_.Plan(born, [=, this, &container] {
      container.agent = loop_ ? agents_ : 0;
      ListMembers(container);
      Fork(pid, born - Brief());
    });
    const absl::Duration joins = born + Brief();
    const absl::Duration limited = born + Brief();
    agenda_.Plan(joins, [=, &container] { Join(container, pid); });
    agenda_.Plan(limited, [=, this, &container] { SetQuota(container, dice_.Between(1, 16)); });
    return std::max(joins, limited);
  }

  void PlanResize(Container& container, absl::Duration time) {
    agenda_.Plan(time, [this, &container] {
      const int before = container.cpus;
      SetQuota(container, dice_.Between(1, 16));
      if (dice_.Chance(0.3))
        agenda_.Plan(agenda_.now() + Brief(), [=, this, &container] { SetQuota(container, before); });
    });
  }

  // A runtime that has counted on the node, and is moved in later.
  void PlanAdoption(int number, int pid, absl::Duration time) {
    agenda_.Plan(time, [=, this] {
      Fork(pid, time - absl::Minutes(1));
      Exec(pid, Program::kRuntime);
      processes_.at(pid).stat.asleep = true;
      truths_[pid] = {0, kNodeCpus};
      Join(containers_[number], pid);
    });
  }

  void PlanEnd(Container& container, absl::Duration time) {
    agenda_.Plan(time, [this, &container] {
      for (const int pid : std::exchange(container.pids, {})) processes_.erase(pid);
      container.ended = true;
      ListMembers(container);
    });
    agenda_.Plan(time + Brief(), [&container] { std::filesystem::remove_all(container.path); });
  }

  void PlanLife(int number) {
    const int pid = 10 * number;
    const bool calm = weather_.quiet_after_exec > absl::ZeroDuration();
    Container& container = containers_[number];
    const absl::Duration created = PlanCreation(number, pid);
    absl::Duration exec = created + Brief() + (calm ? absl::Milliseconds(10) : absl::ZeroDuration());
    int runtime = pid;
    if (dice_.Chance(0.4)) {  // A script, which ends in an exec or starts a child.
      agenda_.Plan(exec, [=, this] { Exec(pid, Program::kShell); });
      exec += dice_.Span(absl::Milliseconds(1), absl::Seconds(8));
      runtime += dice_.Between(0, 1);
    }
    if (runtime != pid) {
      agenda_.Plan(exec, [=, this, &container] {
        Fork(runtime, exec);
        Join(container, runtime);
      });
    }
    const absl::Duration counted = PlanRuntime(number, runtime, exec);
    for (int resizes = dice_.Between(0, 3); resizes > 0; --resizes) {
      const absl::Duration offset = dice_.Span(absl::Milliseconds(1), absl::Seconds(5));
      const bool before = !calm && dice_.Chance(0.3);
      PlanResize(container, before ? std::max(created, exec - offset) : exec + weather_.quiet_after_exec + offset);
    }
    if (!calm && dice_.Chance(0.1)) PlanAdoption(number, pid + 2, created + Brief());
    if (dice_.Chance(0.3)) {
      const absl::Duration lives = dice_.Span(absl::Milliseconds(400), absl::Seconds(10));
      PlanEnd(container, counted + weather_.quiet_after_exec + lives);
    }
  }

  void StartAgent() {
    node_ = Node::Open({.root = files_ / "root", .max_watches = 100}).value();
    node_->live = true;
    ++agents_;
    loop_ = std::make_unique<WatchLoop>(WatchLoop::Options{.state_dir = files_ / "state"}, *node_, readers_, clock_);
  }

  void RestartAgent() {
    if (dice_.Chance(0.5)) loop_->Finish();
    loop_.reset();
    readers_.Restart();
    agenda_.PassUntil(agenda_.now() + dice_.Span(absl::Milliseconds(10), absl::Seconds(5)));
    StartAgent();
  }

  void RunUntil(absl::Duration time) {
    for (Revision seen = 0; agenda_.now() < time;) {
      loop_->Step(time - agenda_.now());
      if (std::exchange(seen, loop_->revision()) != seen) Check(*loop_->MakeSnapshot());
    }
  }

  void Check(const Snapshot& snapshot) {
    for (const Snapshot::Container& container : snapshot.containers) {
      for (const RuntimeReport& runtime : container.report->runtimes) Check(*container.report, runtime);
    }
  }

  void Check(const ContainerReport& report, const RuntimeReport& runtime) {
    const auto found = truths_.find(runtime.pid);
    if (found == truths_.end()) {
      if (runtime.start_observed()) ADD_FAILURE() << runtime.pid << " is observed before it has counted";
      return;
    }
    Truth& truth = found->second;
    truth.observed = runtime.start_observed();
    if (runtime.cpus_at_start == truth.cpus) return;
    truth.guessed_wrong = true;
    if (truth.observed) ADD_FAILURE() << runtime.pid << " counted " << truth.cpus << ", and another count is observed";
    const bool saw_it_all = truth.container != 0 && containers_[truth.container].agent == agents_;
    if (saw_it_all && report.runtimes.size() == 1) {
      EXPECT_THAT(KindsOf(report.findings), Not(testing::Contains("changed_since_start!"))) << runtime.pid;
    }
  }

  const Weather weather_;
  const TempDir files_;
  Dice dice_;
  Agenda agenda_;
  StallingClock clock_{agenda_, dice_, weather_.stall_chance};
  SimulatedProcesses processes_;
  SimulatedReaders readers_{agenda_, dice_, processes_, weather_.readers};
  std::map<int, Container> containers_;
  std::map<int, Truth> truths_;  // By pid.
  std::unique_ptr<Node> node_;
  std::unique_ptr<WatchLoop> loop_;
  int agents_ = 0;
};

// `--gtest_repeat=N --gtest_shuffle` gives other seeds each time.
Outcomes Simulate(int nodes, const Weather& weather) {
  const uint64_t first = GTEST_FLAG_GET(shuffle) ? 1000ULL * ::testing::UnitTest::GetInstance()->random_seed() : 0;
#ifdef CPULENS_SANITIZED
  nodes /= 5;  // The sanitizers look for faults that any seed shows, and take five times as long.
#endif
  Outcomes tally{nodes};
  for (uint64_t seed = first; seed < first + nodes && !::testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(absl::StrCat("seed ", seed));
    Simulation(seed, weather).Run(tally);
  }
  return tally;
}

void ExpectBothOutcomes(const Outcomes& tally) {
  EXPECT_GT(tally.observed, tally.runtimes / 20);
  EXPECT_GT(tally.wrong_guesses, 0);
}

TEST(Simulated, OnACalmNodeEveryStartIsObserved) {
  const Outcomes tally = Simulate(10, {.quiet_after_exec = absl::Seconds(3)});
  EXPECT_EQ(tally.runtimes, tally.nodes * Simulation::kContainers);
  EXPECT_EQ(tally.observed, tally.runtimes);
}

TEST(Simulated, ResizesAroundTheStartGiveNoWrongObservation) { ExpectBothOutcomes(Simulate(20, {})); }

TEST(Simulated, SlowAndCrashingReadersGiveNoWrongObservation) {
  ExpectBothOutcomes(Simulate(20, {.readers = {.slow_chance = 0.1, .crash_chance = 0.02}}));
}

TEST(Simulated, AnAgentThatIsHeldUpMakesNoWrongObservation) {
  ExpectBothOutcomes(Simulate(30, {.stall_chance = 0.003}));
}

TEST(Simulated, NorDoesOneThatSuffersAllOfThatAndIsRestarted) {
  ExpectBothOutcomes(Simulate(40, {.stall_chance = 0.001, .readers = {0.03, 0.01}, .restarts = true}));
}

}  // namespace
}  // namespace cpulens::test
