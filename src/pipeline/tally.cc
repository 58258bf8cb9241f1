#include "pipeline/tally.h"

#include <absl/strings/str_cat.h>

#include <algorithm>

#include "diagnosis/node_account.h"

namespace cpulens {

void Tally::Add(const RecordingSource& source, Recording recording) {
  RecordedNode& node = recordings_.emplace_back(
      RecordedNode{source,
                   {DiagnoseNode(recording.node, options_.slot_size), recording.release, recording.time},
                   recording.boot_id,
                   recording.time - recording.health.last_scan_steady,
                   recording.scope});
  node.containers.reserve(recording.containers.size());
  for (Recording::Container& container : recording.containers)
    node.containers.push_back(AddContainer(std::move(container), recording, source.digest));
}

RecordedNode::Container Tally::AddContainer(Recording::Container container, const Recording& recording, size_t digest) {
  const ContainerReport report = options_.judge(container.facts, recording.traits, false);
  const Identity& identity = report.identity;
  auto& [row, cohorts] =
      *rows_
           .try_emplace(absl::StrCat(identity.pod_namespace, "\n", WorkloadOfRow(container.facts, recording.node.name),
                                     "\n", identity.container))
           .first;
  Verdict verdict = VerdictOf(report);
  auto sampled = std::find_if(cohorts.begin(), cohorts.end(), [&](const Sampled& one) {
    const Cohort& cohort = one.cohort;
    return cohort.verdict.diagnosis == verdict.diagnosis && cohort.verdict == verdict &&
           (!cohort.example || cohort.example->IsSetUpLike(container.facts));
  });
  if (sampled == cohorts.end()) sampled = cohorts.insert(sampled, Sampled{Cohort{std::move(verdict)}});

  Cohort& cohort = sampled->cohort;
  Replica replica{identity.pod, HarmOf(report, container.load), container.load, digest};
  if (!report.findings.empty() && (!cohort.example || IsWorse(replica, sampled->sample))) {
    cohort.example = examples_.For(std::move(container.facts), recording.traits, cohort.verdict.diagnosis);
    sampled->sample = replica;
  }
  return {&row, &cohort, std::move(replica)};
}

Fleet Tally::Finish() && {
  Fleet fleet{.what_if = options_.what_if};
  std::vector<RecordedNode> nodes = KeepCurrent(std::move(recordings_), fleet);
  for (RecordedNode& node : nodes) {
    for (const RecordedNode::Container& container : node.containers) {
      container.cohort->replicas.push_back(&container.replica);
      ++node.summary.containers;
      node.summary.with_warnings += container.replica.harm.standing == Harm::Standing::kWarning ? 1 : 0;
    }
    fleet.nodes.push_back(std::move(node.summary));
  }
  fleet.rows.reserve(rows_.size());
  for (; !rows_.empty(); rows_.erase(rows_.begin())) {
    std::vector<const Cohort*> cohorts;
    for (const Sampled& sampled : rows_.begin()->second) {
      if (!sampled.cohort.replicas.empty()) cohorts.push_back(&sampled.cohort);
    }
    if (cohorts.empty()) continue;
    FleetRow& row = fleet.rows.emplace_back();
    string_view names = rows_.begin()->first;
    for (std::string* name : {&row.pod_namespace, &row.workload, &row.container})
      *name = std::string(TakeUntil(names, '\n'));
    SumUp(cohorts, options_.judge, options_.what_if, row);
  }
  nodes.clear();
  std::stable_sort(fleet.rows.begin(), fleet.rows.end(),
                   [](const FleetRow& a, const FleetRow& b) { return std::is_gt(CompareHarm(a.harm, b.harm)); });
  return fleet;
}

}  // namespace cpulens
