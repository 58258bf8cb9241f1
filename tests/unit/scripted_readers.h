#pragma once

#include <deque>
#include <map>

#include "host/clock.h"
#include "reader/readers.h"

namespace cpulens::test {

// Answers each request in turn, after `delay`, with what the test says runs as the request's first pid by then.
class ScriptedReaders : public Readers {
 public:
  explicit ScriptedReaders(const Clock& clock) : clock_(clock) {}

  std::map<int, ProcessFacts> processes;
  std::map<int, Outcome::Kind> failures;
  absl::Duration delay = absl::Milliseconds(1);
  std::map<int, std::vector<absl::Time>> asked;
  std::map<int, int> asked_afresh;
  int forgotten = 0;

  void Submit(ReadRequest request, bool /*urgent*/) override {
    const int pid = request.groups.at(0).at(0);
    asked[pid].push_back(clock_.Now());
    if (request.afresh) ++asked_afresh[pid];
    queue_.push_back({request.key, pid, (queue_.empty() ? clock_.Steady() : queue_.back().due) + delay});
  }
  void Forget(uint64_t /*key*/) override { ++forgotten; }

  std::vector<Outcome> Pump() override {
    std::vector<Outcome> outcomes;
    for (; !queue_.empty() && queue_.front().due <= clock_.Steady(); queue_.pop_front()) {
      const Pending& next = queue_.front();
      outcomes.push_back(failures.contains(next.pid)
                             ? Outcome{failures.at(next.pid), {next.key}}
                             : Outcome{Outcome::Kind::kAnswered, {next.key, 0, processes.at(next.pid)}});
    }
    return outcomes;
  }
  std::vector<int> descriptors() const override { return {}; }
  absl::Duration timeout() const override {
    return queue_.empty() ? absl::InfiniteDuration() : queue_.front().due - clock_.Steady();
  }

  bool lost() const override { return false; }
  bool has_stuck_reader() const override { return false; }
  uint64_t replacements() const override { return 0; }

 private:
  struct Pending {
    uint64_t key = 0;
    int pid = 0;
    absl::Duration due;
  };
  const Clock& clock_;
  std::deque<Pending> queue_;
};

}  // namespace cpulens::test
