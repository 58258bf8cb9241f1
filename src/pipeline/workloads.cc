#include "pipeline/workloads.h"

#include <absl/algorithm/container.h>

namespace cpulens {

void WorkloadGrouper::Add(const RecordingSource& source, Result::Node node, Recording recording) {
  const absl::Time booted = recording.time - recording.health.last_scan_steady;
  recordings_.push_back({source, std::move(node), recording.boot_id, booted, recording.scope});
  std::vector<RecordedNode::Container>& kept = recordings_.back().containers;
  const Question question{NodeModel(recording.traits), change_, false};
  kept.reserve(recording.containers.size());
  for (Recording::Container& container : recording.containers)
    kept.push_back(AddContainer(std::move(container), recording, question, source.digest));
}

RecordedNode::Container WorkloadGrouper::AddContainer(Recording::Container container, const Recording& recording,
                                                      const Question& question, size_t digest) {
  const ContainerReport report = Explain(container.facts, question);
  const Identity& identity = report.identity;
  auto& [row, cohorts] =
      *rows_
           .try_emplace(absl::StrCat(identity.pod_namespace, "\n", WorkloadOfRow(container.facts, recording.node.name),
                                     "\n", identity.container))
           .first;
  Verdict verdict = VerdictOf(report);
  auto sampled = absl::c_find_if(cohorts, [&](const Sampled& one) {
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

void WorkloadGrouper::Finish(Result& result) && {
  std::vector<RecordedNode> nodes = KeepCurrent(std::move(recordings_), result.gaps.missing);
  for (RecordedNode& node : nodes) {
    for (const RecordedNode::Container& container : node.containers) {
      container.cohort->replicas.push_back(&container.replica);
      ++node.summary.containers;
      node.summary.with_warnings += container.replica.harm.standing == Harm::Standing::kWarning ? 1 : 0;
    }
    result.nodes.push_back(std::move(node.summary));
  }
  result.workloads.reserve(rows_.size());
  for (; !rows_.empty(); rows_.erase(rows_.begin())) {
    std::vector<const Cohort*> cohorts;
    for (const Sampled& sampled : rows_.begin()->second) {
      if (!sampled.cohort.replicas.empty()) cohorts.push_back(&sampled.cohort);
    }
    if (cohorts.empty()) continue;
    WorkloadRow& row = result.workloads.emplace_back();
    string_view names = rows_.begin()->first;
    for (std::string* name : {&row.pod_namespace, &row.workload, &row.container})
      *name = std::string(TakeUntil(names, '\n'));
    SumUp(cohorts, change_, row);
  }
}

}  // namespace cpulens
