// What a WatchedContainer keeps for the history of the last day.
#include "agent/watched_container.h"

namespace cpulens {

bool WatchedContainer::runs_a_workload() const {
  const bool has_processes = evidence_.has_processes() || IsHidden(evidence_, node_);
  // A sandbox runs its pod's containers, whose own cgroups stay empty.
  const bool runs = evidence_.in_opaque_pod ? evidence_.named : is_stored() && has_processes;
  return runs && cgroup().limits && listed();
}

void WatchedContainer::ChangeKeepingFinalFacts(absl::FunctionRef<void()> change) {
  if (!runs_a_workload()) return change();
  ContainerFacts before = Facts();
  const double usage_before = usage_seconds();
  change();
  final_facts_.NoteChange(read_at_, std::max(usage_before, usage_seconds()), std::move(before),
                          runs_a_workload() ? std::optional(Facts()) : std::nullopt);
}

void WatchedContainer::EndStepOf(StepMeter& steps) const {
  if (const auto& reading = meter_.reading(); reading && cgroup().limits)
    steps.EndStep(StepMeter::TotalsOf(read_at_, *reading, cgroup().counters));
}

void WatchedContainer::EndStep() { EndStepOf(steps_); }

std::optional<absl::Time> WatchedContainer::StartTime() const {
  const auto age = node_.booted ? ProcessAgeAt(read_at_) : std::nullopt;
  return age ? std::optional(read_at_ - absl::Seconds(*age) + node_.clock_step) : std::nullopt;
}

Past WatchedContainer::PastSoFar() const {
  StepMeter steps = steps_;
  EndStepOf(steps);
  return {.started = StartTime(), .load_history = steps.history().Since().Shifted(node_.clock_step)};
}

std::optional<Recording::Container> WatchedContainer::End(absl::Time now) {
  if (runs_a_workload()) final_facts_.NoteChange(now, usage_seconds(), Facts(), std::nullopt);
  const std::unique_ptr<ContainerFacts> facts = final_facts_.Take();
  if (!facts) return std::nullopt;
  // Its name and its owner can have come late.
  facts->identity = evidence_.identity;
  if (CompletenessOf(evidence_.manifest()) > CompletenessOf(facts->manifest)) facts->manifest = evidence_.manifest();
  Recording::Container ended{std::move(*facts), counters(), LoadSoFar(), {}, PastSoFar()};
  ended.past.ended = now + node_.clock_step;
  steps_ = {};
  return ended;
}

}  // namespace cpulens
