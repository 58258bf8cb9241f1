#pragma once

#include <absl/functional/function_ref.h>
#include <absl/time/time.h>

#include <memory>
#include <optional>
#include <vector>

#include "agent/evidence.h"
#include "agent/final_facts.h"
#include "agent/history_tracker.h"
#include "agent/load_meter.h"
#include "agent/step_meter.h"
#include "model/recording.h"
#include "model/snapshot.h"
#include "reader/readers.h"

namespace cpulens {

// While a container ends, its processes and files go missing one by one. That takes up to this long.
inline constexpr absl::Duration kEndingTime = absl::Seconds(2);

// Many programs set their count within this time after they start. That is their start count, and no change.
inline constexpr absl::Duration kStartupTime = absl::Minutes(1);

// One container over time. It is given what is read of it, and keeps its history and its report current. It does no
// I/O, and the Scheduler decides when it is read.
class WatchedContainer {
 public:
  // `seen_created`: an event reported the new cgroup. `restored` has the wall clock's times. `node` must outlive it.
  WatchedContainer(uint64_t key, absl::Time now, bool seen_created, const History& restored, NodeContext& node);

  // Reads of its cgroup. Every event before `events_until` has been handled. `seen_live`: any change is a recent one.
  void Update(absl::Time now, absl::Time events_until, ContainerCgroup cgroup, bool seen_live);
  void Update(absl::Time now, absl::Time events_until, const QuickCheck& check);

  // Reads of its processes. Each request gets one outcome.
  struct Effects {
    bool startup_progressed = false;  // Its workload is about to start, or has been found for the first time.
    bool became_throttled = false;
  };
  ReadRequest BeginProcessRead(absl::Time now, bool afresh);
  Effects Accept(absl::Time now, Readers::Outcome outcome);

  // A reading of its load, made right after Update.
  void NoteLoad(LoadSample reading);
  // Ends its window of load at that reading. `earlier` has another agent's samples.
  void SampleLoad(const std::vector<LoadSample>& earlier, std::optional<double> pressure_seconds);
  void ForgetLoad() { meter_ = {}; }
  void EndStep();  // Of its history of load, at its last read.

  // What is to be remembered of it once it has ended. Nothing if it has run no workload since the last call.
  std::optional<Recording::Container> End(absl::Time now);

  void SetIdentity(Identity identity, bool named);
  void SetManifest(Manifest manifest);
  void SetStarter(std::optional<Starter> starter) { Set(evidence_.starter, std::move(starter)); }
  void SetInOpaquePod(bool opaque) { Set(evidence_.in_opaque_pod, opaque); }
  // These two take the wall clock's times.
  void Merge(const History& other);
  void Merge(const LoadHistory& other) { steps_.Merge(other.Shifted(-node_.clock_step)); }

  // These increment the revisions. From outside they are needed only after a change to the NodeContext.
  void NoteFactsChanged();
  void NoteHistoryChanged();

  uint64_t key() const { return key_; }
  const Evidence& evidence() const { return evidence_; }
  const ContainerCgroup& cgroup() const { return evidence_.cgroup; }
  const HistoryTracker& tracker() const { return tracker_; }
  const LoadMeter& meter() const { return meter_; }
  bool listed() const { return IsListed(evidence_, node_); }
  bool is_stored() const { return tracker_.running() && !evidence_.is_pause(); }  // In state.jsonl.gz.
  bool runs_a_workload() const;
  bool has_readable_processes() const { return !cgroup().groups.empty() && !node_.pids_hidden; }
  bool is_catching_up() const { return catching_up_; }
  std::optional<absl::Time> missing_since() const { return missing_since_; }
  Revision facts_revision() const { return facts_revision_; }
  Revision history_revision() const { return history_revision_; }
  const PackedHistory& load_history() const { return steps_.history(); }  // Without the step that is under way.
  Revision workload_revision() const { return workload_revision_; }

  // It counts from the cgroup's creation, and again from when the workload is found. Infinite if its start was not
  // seen.
  absl::Duration Age(absl::Time now) const { return now - started_at_; }

  Counters counters() const { return meter_.Complete(cgroup().counters, cgroup().limits); }
  std::optional<Load> CurrentLoad() const;  // As of the last sample.
  std::optional<Load> LoadSoFar() const;    // The same, but since its start if it has no sample yet.
  History WallClockHistory() const { return tracker_.history().Shifted(node_.clock_step); }
  std::string ReportedPath() const { return cgroup().path.empty() ? "/" : Sanitize(cgroup().path, 1024); }
  ContainerFacts Facts() const;
  std::optional<absl::Time> StartTime() const;  // By the wall clock, like the next.
  Past PastSoFar() const;

  // Makes the report anew only if its facts have changed, which saves 30% of the agent's CPU time at rest.
  const std::shared_ptr<const ContainerReport>& UpdateReport();

 private:
  template <typename T>
  void Set(T& field, T value) {
    if (field == value) return;
    field = std::move(value);
    NoteFactsChanged();
  }

  // Makes a change that may be a part of its end.
  void ChangeKeepingFinalFacts(absl::FunctionRef<void()> change);
  void EndStepOf(StepMeter& steps) const;
  double usage_seconds() const { return cgroup().counters.usage_seconds.value_or(0); }
  bool was_seen_starting() const { return started_at_ != absl::InfinitePast(); }
  void NoteCgroupRead(absl::Time now, absl::Time events_until, bool seen_live);
  void AcceptFacts(ProcessFacts facts);
  bool TrackStarts(absl::Time now);
  std::vector<RunningRuntime> RunningRuntimes(absl::Time now) const;
  std::optional<double> ProcessAgeAt(absl::Time time) const;
  Load Measure(const std::vector<LoadSample>& samples, absl::Time time) const;
  void UpdateByLoad();
  void UpdatePinning();
  void UpdateRecentLimits(absl::Time now);
  void UpdateCounts(absl::Time now);
  void CountProblems(absl::Time now);

  const uint64_t key_;
  NodeContext& node_;

  Evidence evidence_;
  HistoryTracker tracker_;
  LoadMeter meter_;
  StepMeter steps_;
  FinalFacts final_facts_;
  absl::Time started_at_;
  absl::Time read_at_;              // Of its cgroup.
  absl::Time sampled_at_;           // When the last sample's counters were read.
  absl::Time requested_at_;         // Of the last process read.
  uint64_t first_start_ticks_ = 0;  // As in ProcessFacts, but it outlasts the processes.
  bool limits_changed_since_request_ = false;
  bool was_stored_ = false;  // At the last change of its facts.

  Revision facts_revision_ = 1;
  Revision history_revision_ = 1;
  Revision workload_revision_ = 1;  // Its processes have changed, or it has begun or ceased to be throttled.

  // What is made from the above, each with the revision that it was made from.
  std::shared_ptr<const ContainerReport> report_;
  Revision reported_ = 0;
  std::vector<Problem> counted_problems_;
  std::optional<absl::Time> missing_since_;  // Something could not be found, and that is not yet counted as a problem.
  bool catching_up_ = false;                 // One of its runtimes has yet to follow its limits.
  Revision counted_ = 0;
};

using ContainerFilter = absl::FunctionRef<bool(const WatchedContainer&)>;
inline bool AnyContainer(const WatchedContainer& /*container*/) { return true; }

}  // namespace cpulens
