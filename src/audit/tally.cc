#include "audit/tally.h"

#include <absl/strings/str_cat.h>

#include <algorithm>

#include "diagnosis/node_account.h"

namespace cpulens {

void Tally::Add(const std::string& key, Recording recording) {
  const auto [entry, is_new] = nodes_.try_emplace(key);
  Node& node = entry->second;
  if (!is_new && recording.time <= node.summary.time) return;
  for (const auto& [sampled, replica] : node.replicas) {
    if (sampled->node == &node.summary) sampled->node = nullptr;
  }
  node = {{DiagnoseNode(recording.node, options_.slot_size), recording.release, recording.time}};
  node.replicas.reserve(recording.containers.size());
  for (Recording::Container& container : recording.containers)
    AddContainer(std::move(container), recording.traits, node);
}

void Tally::AddContainer(Recording::Container container, const NodeTraits& traits, Node& node) {
  const ContainerReport report = options_.judge(container.facts, traits, false);
  const Identity& identity = report.identity;
  ++node.summary.containers;
  node.summary.with_warnings += HasWarning(report.findings) ? 1 : 0;

  auto& cohorts =
      rows_[absl::StrCat(identity.pod_namespace, "\n", WorkloadOfRow(container.facts, node.summary.report.name), "\n",
                         identity.container)];
  Verdict verdict = VerdictOf(report);
  auto sampled =
      std::find_if(cohorts.begin(), cohorts.end(), [&](const Sampled& one) { return one.cohort.verdict == verdict; });
  if (sampled == cohorts.end()) sampled = cohorts.insert(sampled, Sampled{Cohort{std::move(verdict)}});

  const Harm harm = HarmOf(report, container.load);
  if (!report.findings.empty() &&
      (sampled->node == nullptr || IsWorse(harm, identity.pod, sampled->harm, sampled->pod))) {
    sampled->cohort.example = examples_.For(std::move(container.facts), traits, report);
    sampled->node = &node.summary;
    sampled->pod = identity.pod;
    sampled->harm = harm;
  }
  node.replicas.emplace_back(&*sampled, Replica{identity.pod, harm, container.load});
}

Fleet Tally::Finish() && {
  Fleet fleet{.what_if = options_.what_if};
  for (auto& [key, node] : nodes_) {
    fleet.nodes.push_back(std::move(node.summary));
    for (const auto& [sampled, replica] : node.replicas) sampled->cohort.replicas.push_back(&replica);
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
  nodes_.clear();
  std::stable_sort(fleet.rows.begin(), fleet.rows.end(),
                   [](const FleetRow& a, const FleetRow& b) { return std::is_gt(CompareHarm(a.harm, b.harm)); });
  return fleet;
}

}  // namespace cpulens
