#include "pipeline/row.h"

#include <absl/algorithm/container.h>

#include <algorithm>
#include <tuple>

#include "pipeline/rollouts.h"

namespace cpulens {
namespace {

// `stalled_weight` is the sum of the weights of those with a state so far.
void AddLoad(const Load& load, double weight, double& stalled_weight, WorkloadRow& row) {
  Load& sum = row.load ? *row.load : row.load.emplace(Load{.since_start = false});
  const auto add = [](std::optional<double>& to, std::optional<double> value) {
    if (value) to = to.value_or(0) + *value;
  };
  if (load.usage_cpus) add(sum.usage_cpus, weight * *load.usage_cpus);
  add(sum.throttled_seconds, load.throttled_seconds);
  sum.since_start = sum.since_start || load.since_start;
  sum.window_seconds = std::max(sum.window_seconds, load.window_seconds);
  sum.pressure_ratio = std::max(sum.pressure_ratio, load.pressure_ratio);
  sum.throttled_periods += load.throttled_periods;
  sum.periods += load.periods;
  if (load.state) {
    ++row.load_states[*load.state];
    stalled_weight += weight;
    const double mean = sum.stalled_ratio.value_or(0);
    sum.stalled_ratio = mean + (load.stalled_ratio.value_or(0) - mean) * weight / stalled_weight;
    sum.state = std::max(sum.state, load.state);
  }
  if (load.throttled_ratio || sum.throttled_ratio) {
    sum.throttled_ratio = static_cast<double>(std::min(sum.throttled_periods, sum.periods)) /
                          static_cast<double>(std::max<uint64_t>(1, sum.periods));
  }
}

const Replica& WorstOf(const Cohort& cohort) {
  return **absl::c_min_element(cohort.replicas, [](const Replica* a, const Replica* b) { return IsWorse(*a, *b); });
}

// A container can have a runtime twice, and is still one replica.
template <typename Element, typename Same>
bool IsFirstOfItsKind(const std::vector<Element>& list, size_t index, const Same& same) {
  return std::none_of(list.begin(), list.begin() + static_cast<std::ptrdiff_t>(index), same);
}

void AddPrograms(const Verdict& verdict, int replicas, WorkloadRow& row) {
  for (size_t i = 0; i < verdict.runtimes.size(); ++i) {
    const Verdict::Program& program = verdict.runtimes[i];
    const auto same = [&](const auto& other) { return other.name == program.name && other.version == program.version; };
    auto sum = absl::c_find_if(row.runtimes, same);
    if (sum == row.runtimes.end()) sum = row.runtimes.insert(sum, {program.name, program.version});
    sum->replicas += IsFirstOfItsKind(verdict.runtimes, i, same) ? replicas : 0;
    sum->cpus.Add(program.cpus);
    sum->before.Add(program.before);
  }
}

void AddFindings(const Cohort& cohort, const Replica& worst, const std::optional<WhatIf>& what_if, bool superseded,
                 WorkloadRow& row) {
  const auto& findings = cohort.verdict.findings;
  for (size_t i = 0; i < findings.size(); ++i) {
    const Verdict::Found& found = findings[i];
    const auto same = [&](const auto& other) {
      return other.kind == found.kind && other.runtime == found.runtime && other.severity == found.severity;
    };
    if (!IsFirstOfItsKind(findings, i, same)) continue;
    auto sum = absl::c_find_if(row.findings, [&](const WorkloadRow::Found& other) { return same(other.finding()); });
    if (sum == row.findings.end()) sum = row.findings.emplace(sum);
    if (!sum->example || (sum->finding().ignored && !found.ignored && !cohort.verdict.ended)) {
      const auto& report = cohort.example->Report(what_if);
      *sum = {cohort.verdict.ended ? AsEnded(*report, superseded) : report,
              i,
              worst.pod,
              sum->replicas,
              superseded,
              std::move(sum->nodes)};
    }
    for (const std::string* node : cohort.nodes) {
      if (!superseded && sum->nodes.size() < WorkloadRow::Found::kMaxNodes && !absl::c_linear_search(sum->nodes, *node))
        sum->nodes.push_back(*node);
    }
    sum->replicas += static_cast<int>(cohort.replicas.size());
  }
}

void AddChange(const Verdict& verdict, int replicas, WorkloadRow::Change& change) {
  change.replicas += verdict.changes ? replicas : 0;
  change.added.insert(verdict.added.begin(), verdict.added.end());
  change.removed.insert(verdict.removed.begin(), verdict.removed.end());
  change.assumptions.insert(verdict.assumptions.begin(), verdict.assumptions.end());
}

// The time in which at least one of them ran.
absl::Duration TimeCovered(std::vector<const Stay*> stays) {
  std::ranges::sort(stays, {}, &Stay::from);
  absl::Duration covered;
  absl::Duration until = -absl::InfiniteDuration();
  for (const Stay* stay : stays) {
    covered += std::max(stay->to, until) - std::max(stay->from, until);
    until = std::max(stay->to, until);
  }
  return covered;
}

// What the replicas show together in the window of --since. Without that, each of them counts in full.
class Succession {
 public:
  explicit Succession(const std::vector<const Cohort*>& cohorts) {
    std::vector<ContainerRun> runs;
    for (const Cohort* cohort : cohorts) {
      for (const Replica* replica : cohort->replicas) {
        if (!replica->stay) continue;
        stays_.push_back(replica->stay.get());
        runs.push_back({&cohort->verdict, replica->stay->started});
      }
    }
    covered_ = TimeCovered(stays_);
    rollouts_ = Rollouts(std::move(runs));
  }

  // So a job's runs make one mean, and replicas that ran side by side add up.
  double WeightOf(const Replica& replica) const {
    return replica.stay ? absl::FDivDuration(replica.stay->to - replica.stay->from, covered_) : 1;
  }

  bool IsSuperseded(const Cohort& cohort) const { return rollouts_.IsSuperseded(cohort.verdict); }

  std::unique_ptr<WindowSummary> Summary() const {
    if (stays_.empty()) return nullptr;
    auto summary = std::make_unique<WindowSummary>();
    for (const Stay* stay : stays_) {
      if (stay->worst && (!summary->worst || stay->worst->IsWorseThan(*summary->worst))) summary->worst = stay->worst;
    }
    for (const auto& [change, verdict] : rollouts_.CountChanges()) summary->count_changes.push_back(change);
    return summary;
  }

 private:
  std::vector<const Stay*> stays_;
  absl::Duration covered_;
  Rollouts rollouts_;
};

}  // namespace

bool IsWorse(const Replica& replica, const Replica& than) {
  const std::partial_ordering order = CompareHarm(replica.harm, than.harm);
  return std::is_eq(order) ? std::tie(replica.pod, replica.recording) < std::tie(than.pod, than.recording)
                           : std::is_gt(order);
}

void SumUp(const std::vector<const Cohort*>& cohorts, const std::optional<WhatIf>& what_if, WorkloadRow& row) {
  std::vector<std::pair<const Replica*, const Cohort*>> by_worst;
  by_worst.reserve(cohorts.size());
  for (const Cohort* cohort : cohorts) by_worst.emplace_back(&WorstOf(*cohort), cohort);
  absl::c_stable_sort(by_worst, [](const auto& a, const auto& b) { return IsWorse(*a.first, *b.first); });
  row.worst_pod = by_worst.front().first->pod;
  const Succession succession(cohorts);
  row.window = succession.Summary();
  // A fix is taken from the workload as it is now, where that has the finding.
  std::ranges::stable_sort(by_worst, {}, [&](const auto& one) {
    return std::pair(succession.IsSuperseded(*one.second), one.second->verdict.ended);
  });
  double stalled_weight = 0;
  if (what_if) row.what_if = std::make_unique<WorkloadRow::Change>();
  for (const auto& [worst, cohort] : by_worst) {
    const Verdict& verdict = cohort->verdict;
    const int replicas = static_cast<int>(cohort->replicas.size());
    row.replicas += replicas;
    row.ended += verdict.ended ? replicas : 0;
    row.unknown += verdict.unknown ? replicas : 0;
    if (verdict.state != State::kOk) row.unread[verdict.state] += replicas;
    row.read_failed |= !verdict.ended && (verdict.state == State::kTimeout || verdict.state == State::kUnreadable);
    row.request.Add(verdict.request);
    if (verdict.allowed) row.limit.Add(verdict.limit);
    row.allowed.Add(verdict.allowed);
    AddPrograms(verdict, replicas, row);
    AddFindings(*cohort, *worst, what_if, succession.IsSuperseded(*cohort), row);
    if (what_if) AddChange(verdict, replicas, *row.what_if);
    for (const Replica* replica : cohort->replicas) {
      const double weight = succession.WeightOf(*replica);
      row.harm.Add(replica->harm, weight);
      if (replica->load) AddLoad(*replica->load, weight, stalled_weight, row);
      row.threads = std::max(row.threads, replica->threads);
    }
  }
  absl::c_stable_sort(row.findings, [](const WorkloadRow::Found& a, const WorkloadRow::Found& b) {
    return std::pair(a.finding().severity, !a.finding().ignored) >
           std::pair(b.finding().severity, !b.finding().ignored);
  });
}

}  // namespace cpulens
