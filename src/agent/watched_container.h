#pragma once

#include <absl/time/time.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "agent/evidence.h"
#include "agent/load_meter.h"
#include "agent/look_schedule.h"
#include "agent/probe_pacing.h"
#include "agent/recorder.h"
#include "agent/rota.h"
#include "model/snapshot.h"
#include "reader/readers.h"

namespace cpulens {

using ReadErrors = std::map<std::string, uint64_t>;  // By reason.

// One container over time: takes in what is read of it, and keeps its history and its report in step. Does no I/O.
class WatchedContainer {
 public:
  // `from_birth`: its cgroup was seen to appear. `node` and `read_errors` must outlive it.
  WatchedContainer(uint64_t key, absl::Time now, bool from_birth, const History& restored, const NodeContext& node,
                   ReadErrors& read_errors);

  // `heard_until`: every earlier event has been followed. `seen_live`: an event or a look prompted this reading, so any
  // change in it is a recent one.
  void Update(absl::Time now, absl::Time heard_until, ContainerCgroup cgroup, bool seen_live);

  // The same for a glance, at a rescan or a `look`. Says whether its processes are worth a probe.
  bool Confirm(absl::Time now, absl::Time heard_until, const Glimpse& glimpse, bool look);

  // At a look. If so, it has planned the next and needs no more.
  bool SleepsThroughLook(absl::Time now, const std::optional<Pulse>& pulse);

  // Before and after its part of each rescan.
  bool IsReadingDue(int rescans_per_reading) { return rota_.IsReadingDue(rescans_per_reading); }
  void NoteRescan(size_t containers) { rota_.NoteRescan(cgroup().counters.usage_seconds.value_or(0), containers); }

  // The request to submit, if a probe is wanted and may be sent now.
  std::optional<ReadRequest> TakeRequest(absl::Time now, bool reader_stuck);
  void Accept(absl::Time now, Readers::Outcome outcome);

  void SetIdentity(Identity identity, bool named);
  void SetManifest(Manifest manifest);
  void SetStarter(std::optional<Starter> starter);
  void SetInOpaquePod(bool opaque);
  void Merge(const History& other);  // With the wall clock's times, as `restored` and Stored have them.
  void NoteClockStep() { HistoryChanged(true); }

  // A reading of its load, made right after Update or Confirm.
  void NoteLoad(LoadSample reading);
  // Ends its window of load there. `earlier` has another agent's samples.
  void SampleLoad(const std::vector<LoadSample>& earlier, std::optional<double> pressure_seconds);

  uint64_t key() const { return key_; }
  const Evidence& evidence() const { return evidence_; }
  const ContainerCgroup& cgroup() const { return evidence_.cgroup; }
  const LookSchedule& looks() const { return looks_; }
  const ProbePacing& probes() const { return probes_; }
  bool listed() const { return IsListed(evidence_, node_); }
  bool lacks_only_a_reading() const { return recorder_.LacksOnlyAReading(); }
  absl::Time quota_since() const { return recorder_.QuotaSince(); }

  const LoadMeter& meter() const { return meter_; }
  Counters counters() const { return meter_.WithParents(cgroup().counters); }
  std::optional<Load> CurrentLoad() const;  // As of the last sample.

  // The same; but before its first sample, what its counters say of the time from its start to their reading.
  std::optional<Load> LoadSoFar() const;

  ContainerFacts Facts() const;
  const std::shared_ptr<const ContainerReport>& Report();

  // Has the report made anew. TakeNews is true once after that.
  void Invalidate();
  bool TakeNews() { return std::exchange(news_, false); }

  // Its part of the state file; empty until it runs.
  const std::string& Stored();
  bool stored_stale() const { return stored_.empty() && recorder_.running() && !evidence_.is_pause(); }

 private:
  bool AwaitsNews() const;
  void Review(absl::Time now, absl::Time heard_until, bool seen_live, bool differs);
  void Digest(absl::Time now);
  std::optional<double> AgeAt(absl::Time time) const;
  bool UpdateThrottled();
  void UpdatePinning();
  std::vector<Arrival> Arrivals(absl::Time now) const;
  void Recount(absl::Time now);
  bool NoteRecentLimits(absl::Time now);
  void CountProblems(absl::Time now);
  void HistoryChanged(bool changed);
  void PlanNextLook(absl::Time now);
  void AwaitWhatIsDue(absl::Time now);

  const uint64_t key_;
  const NodeContext& node_;
  ReadErrors& read_errors_;

  Evidence evidence_;
  absl::Time read_at_;  // Its cgroup, which events and youth have read between the rescans too.
  Recorder recorder_;
  LookSchedule looks_;
  ProbePacing probes_;
  Rota rota_{key_};
  LoadMeter meter_;
  absl::Time sampled_at_;  // When the last sample's counters were read.

  // Derived from the above.
  std::shared_ptr<const ContainerReport> report_;
  std::string stored_;
  std::vector<Problem> counted_;
  std::optional<absl::Time> missing_since_;  // Something could not be found, and that is not counted yet.
  bool catching_up_ = false;                 // One of its runtimes has yet to follow its limits.
  bool news_ = false;
  bool unsettled_ = false;  // Counts and problems are still to be noted.
};

}  // namespace cpulens
