#pragma once

#include <absl/time/time.h>

#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "agent/watched_container.h"

namespace cpulens {

// What prompted a read. A poll counts as an event, since it too finds a change soon after it happened.
enum class Trigger { kRescan, kEvent };

// Says what is read when. It reads nothing and has no clock: it is told of each read, and plans the next.
//
// - A rescan comes at every interval. It gives each container a quick check, and some a full read instead.
// - A sweep is a rescan that also walks the cgroup tree and lists the log links, in case an event was missed.
// - A poll comes between rescans while a container is young or about to change, since fork and exec raise no event.
// - A process read follows each full read and some quick checks. A container has at most one in flight.
// - A load sample ends each container's window of load, about once a minute.
class Scheduler {
 public:
  // What to read of a container's cgroup next.
  enum class Next { kNothing, kQuickCheck, kPids, kFullRead };

  struct ProcessRead {
    WatchedContainer* container = nullptr;
    bool urgent = false;
    bool afresh = false;  // As in ReadRequest.
  };

  explicit Scheduler(absl::Duration interval) : interval_(interval) {}

  // The container must last until it is removed here.
  void Add(WatchedContainer& container);
  void Remove(const WatchedContainer& container);

  // Rescans. `saw_every_write`: events have reported all changes since the last one.
  void PlanNextRescan(absl::Time now) { next_rescan_ = now + interval_; }
  void BeginRescan(size_t containers, bool saw_every_write);
  bool IsSweepDue() const;
  void NoteSweep() { rescans_since_sweep_ = 0; }
  Next BeginTurn(const WatchedContainer& container);  // A turn is one container's part of a rescan.
  void EndTurn(const WatchedContainer& container);
  absl::Time next_rescan() const { return next_rescan_; }

  // Polls. Each begins with a read of the container's CPU time.
  std::vector<WatchedContainer*> PollsDueAt(absl::Time now) const;
  bool IsPollOverdue(const WatchedContainer& container, absl::Time now) const;
  absl::Time next_poll() const { return polls_.empty() ? absl::InfiniteFuture() : polls_.begin()->first; }

  // Call these after each read of a cgroup, once the container has the result.
  Next PlanAfterCpuTime(const WatchedContainer& container, absl::Time now, const CpuTimeCheck& check);
  Next PlanAfterQuickCheck(const WatchedContainer& container, absl::Time now, Trigger trigger);
  void PlanAfterFullRead(const WatchedContainer& container, absl::Time now, bool urgent);

  // Returns the process reads to send now. Those that `only` refuses stay due, and those of a container that is backing
  // off are dropped.
  std::vector<ProcessRead> BeginProcessReads(absl::Time now, bool reader_stuck, ContainerFilter only);
  // For each outcome, call the first of these before the container accepts it, and the second after.
  void FinishProcessRead(const WatchedContainer& container, absl::Time now, const Readers::Outcome& outcome);
  void PlanAfterProcessRead(const WatchedContainer& container, absl::Time now, WatchedContainer::Effects effects);
  bool has_reads_in_flight() const { return !in_flight_.empty(); }
  bool has_first_reads_in_flight() const { return !first_in_flight_.empty(); }  // Those begun first of all.

  // Load. Between two samples a container's load is read only if it may have been throttled.
  static bool IsLoadReadDue(const WatchedContainer& container);
  bool IsLoadSampleDue(absl::Time now) const { return now >= next_load_sample_; }
  void NoteLoadSample(absl::Time now);

 private:
  struct Plan {
    WatchedContainer* container = nullptr;

    size_t rescans_since_full_read = 0;
    size_t rescans_since_afresh = 0;
    size_t rescans_since_process_read = 0;
    double cpu_at_rescan = 0;  // In seconds, like the next two.
    double cpu_in_last_interval = 0;

    double cpu_at_poll = 0;
    absl::Time next_poll = absl::InfiniteFuture();
    bool worked_before_last_poll = true;

    bool process_read_wanted = false;
    bool afresh = false;
    bool was_slow = false;
    Revision workload_seen = 1;  // When the last process read began.
    absl::Time backoff_until = absl::InfinitePast();
    absl::Duration backoff;  // After reads that hung or crashed the reader.
  };

  Plan& PlanOf(const WatchedContainer& container) { return plans_.at(container.key()); }
  void WantProcessRead(Plan& plan, bool wanted, bool urgent);
  void SetNextPoll(Plan& plan, absl::Time time);

  const absl::Duration interval_;
  absl::Time next_rescan_;
  absl::Time next_load_sample_ = absl::InfinitePast();
  size_t rescans_per_full_read_ = 1;
  size_t rescans_per_afresh_ = 1;
  size_t rescans_since_sweep_ = 0;

  std::unordered_map<uint64_t, Plan> plans_;         // By key.
  std::set<std::pair<absl::Time, uint64_t>> polls_;  // Times and keys.
  std::map<uint64_t, bool> due_process_reads_;       // Keys, and whether the read is urgent.
  std::set<uint64_t> in_flight_;
  std::set<uint64_t> first_in_flight_;
  bool began_process_reads_ = false;
};

}  // namespace cpulens
