// A node on which things happen by themselves while the agent's loop runs: its time, its processes and its readers.
#pragma once

#include <cmath>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <random>
#include <utility>

#include "process/records.h"
#include "reader/readers.h"
#include "unit/test_clock.h"

namespace cpulens::test {

class Dice {
 public:
  explicit Dice(uint64_t seed) : random_(seed) {}

  bool Chance(double probability) { return Fraction() < probability; }
  int Between(int least, int most) { return least + static_cast<int>(random_() % (most - least + 1)); }

  // Each order of magnitude is as likely as any other.
  absl::Duration Span(absl::Duration least, absl::Duration most) {
    return least * std::pow(absl::FDivDuration(most, least), Fraction());
  }

 private:
  double Fraction() { return static_cast<double>(random_() >> 11) * 0x1p-53; }
  std::mt19937_64 random_;
};

// What is due on the node. It happens as time passes, whether or not the agent runs.
class Agenda {
 public:
  absl::Duration now() const { return now_; }
  absl::Duration next() const { return events_.empty() ? absl::InfiniteDuration() : events_.begin()->first; }
  void Plan(absl::Duration time, std::function<void()> event) { events_.emplace(time, std::move(event)); }

  void PassUntil(absl::Duration time) {
    while (next() <= time) {
      const auto event = events_.extract(events_.begin());
      now_ = std::max(now_, event.key());
      event.mapped()();
    }
    now_ = std::max(now_, time);
  }

 private:
  absl::Duration now_ = absl::Hours(1);
  std::multimap<absl::Duration, std::function<void()>> events_;
};

// The agent's view of that time. It can be held up wherever it reads the clock.
class StallingClock : public Clock {
 public:
  StallingClock(Agenda& agenda, Dice& dice, double stall_chance)
      : agenda_(agenda), dice_(dice), stall_chance_(stall_chance) {}

  absl::Time Now() const override { return booted_ + Steady(); }
  absl::Duration Steady() const override {
    Run();
    const absl::Duration now = agenda_.now();
    Run();
    return now;
  }

  std::vector<int> WaitForInput(const std::vector<int>& descriptors, absl::Duration timeout) override {
    for (const absl::Duration end = agenda_.now() + timeout;; agenda_.PassUntil(std::min(agenda_.next(), end))) {
      std::vector<int> readable = SystemClock().WaitForInput(descriptors, absl::ZeroDuration());
      if (!readable.empty() || agenda_.now() >= end) return readable;
    }
  }

  void StepWallClock(absl::Duration by) { booted_ += by; }

 private:
  void Run() const {
    const bool stalls = dice_.Chance(stall_chance_);
    agenda_.PassUntil(agenda_.now() +
                      (stalls ? dice_.Span(absl::Milliseconds(1), absl::Seconds(3)) : absl::Microseconds(2)));
  }

  Agenda& agenda_;
  Dice& dice_;
  const double stall_chance_;
  absl::Time booted_ = At(0) - absl::Hours(1);
};

// What /proc shows of a process.
struct SimulatedProcess {
  enum class Program { kLauncher, kShell, kRuntime };
  Program program = Program::kLauncher;
  ProcStat stat;
};
using SimulatedProcesses = std::map<int, SimulatedProcess>;

// One reader at a time, which bounds each start with the process reader's own functions, and forgets all when it dies.
class SimulatedReaders : public Readers {
 public:
  struct Faults {
    double slow_chance = 0;
    double crash_chance = 0;
  };

  SimulatedReaders(Agenda& agenda, Dice& dice, const SimulatedProcesses& processes, Faults faults)
      : agenda_(agenda), dice_(dice), processes_(processes), faults_(faults) {}

  // The agent has ended, and its readers with it.
  void Restart() {
    ++generation_;
    queue_.clear();
    done_.clear();
    records_.clear();
    due_ = absl::InfiniteDuration();
  }

  void Submit(ReadRequest request, bool urgent) override {
    queue_.insert(urgent ? queue_.begin() : queue_.end(), std::move(request));
    if (due_ == absl::InfiniteDuration()) Later([this] { Begin(); });
  }
  void Forget(uint64_t key) override {
    std::erase_if(queue_, [&](const ReadRequest& request) { return request.key == key; });
  }
  std::vector<Outcome> Pump() override { return std::exchange(done_, {}); }
  std::vector<int> descriptors() const override { return {}; }
  absl::Duration timeout() const override { return done_.empty() ? due_ - agenda_.now() : absl::ZeroDuration(); }
  bool lost() const override { return false; }
  bool has_stuck_reader() const override { return false; }
  uint64_t replacements() const override { return replacements_; }

 private:
  void Later(std::function<void()> step) {
    const absl::Duration most = dice_.Chance(faults_.slow_chance) ? absl::Seconds(4) : absl::Milliseconds(1);
    due_ = agenda_.now() + dice_.Span(absl::Microseconds(100), most);
    agenda_.Plan(due_, [this, generation = generation_, step = std::move(step)] {
      if (generation == generation_) step();
    });
  }

  void Begin() {
    due_ = absl::InfiniteDuration();
    if (queue_.empty()) return;
    const ReadRequest request = std::move(queue_.front());
    queue_.pop_front();
    ProcessRecords current;
    for (const int pid : request.groups.at(0)) {
      if (!processes_.contains(pid)) continue;
      const auto known = records_[request.key].extract(pid);
      const bool same_image = known && known.mapped().stat.image == processes_.at(pid).stat.image;
      ProcessRecord& record = current[pid] = same_image ? known.mapped() : ProcessRecord();
      record.stat = processes_.at(pid).stat;
      if (!same_image) BoundImage(known ? &known.mapped() : nullptr, record);
      record.seen_at = absl::ToDoubleSeconds(agenda_.now());
    }
    records_[request.key] = std::move(current);
    Later([this, key = request.key] { End(key); });
  }

  void End(uint64_t key) {
    if (dice_.Chance(faults_.crash_chance)) {
      records_.clear();
      ++replacements_;
      done_.push_back({Outcome::Kind::kCrashed, {key}});
    } else {
      done_.push_back({Outcome::Kind::kAnswered, {key, 0, Examine(records_[key])}});
    }
    Begin();
  }

  ProcessFacts Examine(ProcessRecords& records) const {
    ProcessFacts process_facts{.kind = records.empty() ? ProcessFacts::Kind::kGone : ProcessFacts::Kind::kStarting};
    for (auto& [pid, record] : records) {
      const auto process = processes_.find(pid);
      const bool replaced = process == processes_.end() || process->second.stat.image != record.stat.image;
      if (!replaced && process->second.program == SimulatedProcess::Program::kLauncher) continue;
      process_facts.kind = ProcessFacts::Kind::kRunning;
      if (process_facts.first_start_ticks == 0) process_facts.first_start_ticks = record.stat.start_ticks;
      if (replaced || process->second.program != SimulatedProcess::Program::kRuntime) continue;
      std::vector<Detected>& found = record.runtimes.found;
      if (found.empty()) {
        record.stat.asleep = process->second.stat.asleep;
        OpenWindow(record, found.emplace_back(Detected{.runtime = {"dotnet", "8.0.15"}}));
      }
      NarrowWindows(absl::ToDoubleSeconds(agenda_.now()), 0, record);
      process_facts.detected_runtimes.push_back(
          {.runtime = found[0].runtime, .process = record.Id(pid), .start = found[0].start});
    }
    return process_facts;
  }

  Agenda& agenda_;
  Dice& dice_;
  const SimulatedProcesses& processes_;
  const Faults faults_;
  std::deque<ReadRequest> queue_;
  std::vector<Outcome> done_;
  std::map<uint64_t, ProcessRecords> records_;
  absl::Duration due_ = absl::InfiniteDuration();  // Of the reader's next step.
  uint64_t replacements_ = 0;
  int generation_ = 0;
};

}  // namespace cpulens::test
