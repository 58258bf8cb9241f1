#include "pipeline/workloads.h"

#include <absl/algorithm/container.h>
#include <absl/hash/hash.h>

#include "pipeline/rollouts.h"
#include "pipeline/window.h"

namespace cpulens {
namespace {

Stay StayOf(Recording::Container& container, absl::Time recorded, absl::Duration since) {
  const Past& past = container.past;
  const absl::Duration to = std::clamp(past.ended.value_or(recorded) - recorded, -since, absl::ZeroDuration());
  const absl::Duration from = std::max(past.started.value_or(absl::InfinitePast()) - recorded, -since);
  return {past.started, std::min(from, to - absl::Seconds(1)), to, JudgeByHistory(container)};
}

}  // namespace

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
  auto stay = since_ ? std::make_shared<const Stay>(StayOf(container, recording.time, *since_)) : nullptr;
  const ContainerReport report = Explain(container.facts, question);
  auto& [row, cohorts] = *rows_.try_emplace(RowOf(container.facts, recording.node.name)).first;
  if (since_ && with_charts_) charts_[row].Add(ChartOf(report, container.past.load_history));
  Verdict verdict = VerdictOf(report);
  if (since_) NoteRun(container, verdict);
  verdict.pools = PoolSizesOf(container.facts, report);
  const bool needs_example = !report.findings.empty() || verdict.pools.any_in_excess;
  const size_t hash = absl::HashOf(row, HashVerdict(verdict), needs_example ? HashSetup(container.facts) : 0);
  const auto [first, end] = by_hash_.equal_range(hash);
  const auto found = std::find_if(first, end, [&, row_name = &row](const auto& entry) {
    const Cohort& cohort = entry.second.sampled->cohort;
    return entry.second.row == row_name && cohort.verdict == verdict &&
           (!cohort.example || cohort.example->IsSetUpLike(container.facts));
  });
  Sampled* sampled = found != end ? found->second.sampled : &cohorts.emplace_back(Sampled{Cohort{std::move(verdict)}});
  if (found == end) by_hash_.emplace(hash, Place{&row, sampled});

  Cohort& cohort = sampled->cohort;
  Replica replica{report.identity.pod, HarmOf(report, container.load), container.load, digest, report.threads,
                  std::move(stay)};
  if (needs_example && (!cohort.example || IsWorse(replica, sampled->sample))) {
    cohort.example = examples_.For(std::move(container.facts), recording.traits, cohort.verdict.diagnosis);
    sampled->sample = replica;
  }
  return {&row, &cohort, std::move(replica)};
}

// Judges again those cohorts whose pools have a trend.
void WorkloadGrouper::ComparePools(std::list<Sampled>& row) {
  if (row.size() < 2) return;
  PoolTrends trends;
  for (const auto& [cohort, sample] : row) {
    if (!cohort.replicas.empty()) trends.Add(cohort.verdict.pools, cohort.replicas.size(), *cohort.nodes.front());
  }
  for (auto& [cohort, sample] : row) {
    if (cohort.replicas.empty() || !cohort.verdict.pools.any_in_excess) continue;
    const auto settled = trends.Of(cohort.verdict.pools);
    if (settled.empty()) continue;
    ContainerFacts facts = cohort.example->facts();
    for (const auto& [index, trend] : settled) facts.pools[index].trend = trend;
    const NodeTraits traits = cohort.example->traits();
    const ContainerReport report = Explain(facts, {NodeModel(traits), change_, false});
    // The trends point into the sizes.
    Verdict verdict = VerdictOf(report);
    verdict.pools = std::move(cohort.verdict.pools);
    verdict.ended = cohort.verdict.ended;
    verdict.setup = cohort.verdict.setup;
    cohort.verdict = std::move(verdict);
    cohort.example = std::make_shared<Example>(std::move(facts), traits);
    for (Replica* replica : cohort.replicas) replica->harm = HarmOf(report, replica->load);
  }
}

void WorkloadGrouper::Finish(Result& result) && {
  by_hash_ = {};
  std::vector<RecordedNode> nodes = KeepCurrent(std::move(recordings_), result.gaps.missing);
  for (RecordedNode& node : nodes) {
    for (RecordedNode::Container& container : node.containers) {
      container.cohort->replicas.push_back(&container.replica);
      std::vector<const std::string*>& names = container.cohort->nodes;
      const std::string* name = &node.summary.report.name;
      if (names.empty() || (names.back() != name && names.size() < WorkloadRow::Found::kMaxNodes))
        names.push_back(name);
    }
  }
  for (auto& [names, row] : rows_) ComparePools(row);
  for (RecordedNode& node : nodes) {
    for (const RecordedNode::Container& container : node.containers) {
      ++node.summary.containers;
      node.summary.with_warnings += container.replica.harm.standing == Harm::Standing::kWarning ? 1 : 0;
    }
    result.nodes.push_back(node.summary);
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
    if (const auto chart = charts_.extract(rows_.begin()->first)) row.window->chart = chart.mapped().Finish();
  }
}

}  // namespace cpulens
