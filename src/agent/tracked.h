#pragma once

#include <absl/time/time.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "agent/recorder.h"
#include "cgroup/container.h"
#include "model/snapshot.h"
#include "reader/readers.h"

namespace cpulens {

// What all containers of a node share.
struct NodeContext {
  KernelGaps gaps;
  std::optional<absl::Time> booted;  // Unknown in a recording.
  bool may_trace = false;
  bool pids_hidden = false;
  std::map<std::string, uint64_t> read_errors;
};

// One container over time: its latest facts, its history, and when to look at it again. Does no I/O.
class Tracked {
 public:
  Tracked(uint64_t key, absl::Time now, bool from_birth, History restored, NodeContext& node);

  void Update(absl::Time now, ContainerCgroup cgroup, bool seen_live);

  // The request to submit, if a probe is wanted and may be sent now.
  std::optional<ProbeRequest> TakeRequest(absl::Time now, bool reader_stuck);
  void Accept(absl::Time now, Readers::Outcome outcome);

  // `certain`: a log link or the API has its id, so it is no pause container.
  void SetIdentity(Identity identity, bool certain);
  void SetManifest(Manifest manifest);
  void SetInOpaquePod(bool opaque);
  void Merge(const History& other);

  // exec and fork raise no event, so a young container is looked at often.
  absl::Time next_look() const { return next_look_; }
  bool waiting() const { return in_flight_; }
  bool wants_probe() const { return wanted_ && !in_flight_; }

  // Whether it is a workload that reports show.
  bool listed() const;
  bool has_processes() const { return !cgroup_.groups.empty() || cgroup_.hidden_processes; }
  bool is_sandbox() const { return probe_ && probe_->kind == Probe::Kind::kOpaque && has_processes(); }
  bool is_pause() const { return !certain_ && probe_ && probe_->kind == Probe::Kind::kPause; }
  bool named() const { return certain_; }
  uint64_t key() const { return key_; }
  const std::optional<Probe>& probe() const { return probe_; }
  const ContainerCgroup& cgroup() const { return cgroup_; }
  const Identity& identity() const { return identity_; }
  absl::Time limits_since() const;

  ContainerFacts Facts() const;
  const std::shared_ptr<const ContainerReport>& Report();

  // Has the report made anew. TakeNews is true once after that.
  void Invalidate();
  bool TakeNews() { return std::exchange(news_, false); }

  // Its part of the state file; empty until it runs.
  const std::string& Stored();
  bool stored_stale() const { return stored_.empty() && recorder_.running() && !is_pause(); }

 private:
  bool hidden() const;
  State state() const;
  const Limits* LimitsOf(int pid) const;
  std::vector<RuntimeFacts> Runtimes() const;
  std::vector<Problem> Problems() const;
  void Digest(absl::Time now);
  void Recount();
  void CountProblems();
  void HistoryChanged(bool changed);
  void Schedule(absl::Time now);

  const uint64_t key_;
  NodeContext& node_;
  ContainerCgroup cgroup_;
  Identity identity_;
  bool certain_ = false;
  bool in_opaque_pod_ = false;
  Manifest manifest_;
  Recorder recorder_;

  std::optional<Probe> probe_;
  std::map<int, int> pinned_;  // By pid, where the affinity mask is narrower than the cpuset.
  std::optional<Problem> failure_;
  std::vector<Problem> counted_;
  bool wanted_ = false;
  bool in_flight_ = false;
  bool moved_in_flight_ = false;  // The limits changed while a probe was out.
  bool was_slow_ = false;
  absl::Time asked_;
  absl::Time not_before_ = absl::InfinitePast();
  absl::Duration penalty_;
  absl::Time young_since_;
  absl::Time next_look_ = absl::InfiniteFuture();

  std::shared_ptr<const ContainerReport> report_;
  bool news_ = false;
  bool unsettled_ = false;  // Counts and problems are still to be noted.
  std::string stored_;
};

}  // namespace cpulens
