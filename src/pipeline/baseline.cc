#include "pipeline/baseline.h"

#include <absl/algorithm/container.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "model/phrases.h"

namespace cpulens {
namespace {

// The kinds that `a` has, and that `b` lacks or no longer warns of.
std::set<std::string> KindsOnlyIn(const WorkloadRow& a, const WorkloadRow& b) {
  std::set<std::string> kinds;
  for (const WorkloadRow::Found& found : a.findings) {
    const Finding& finding = found.finding();
    const bool kept = absl::c_any_of(b.findings, [&](const WorkloadRow::Found& other) {
      return other.finding().kind == finding.kind && other.finding().severity >= finding.severity;
    });
    if (!kept) kinds.insert(finding.name());
  }
  return kinds;
}

bool HaveSameCounts(const WorkloadRow& a, const WorkloadRow& b) {
  return std::is_permutation(a.runtimes.begin(), a.runtimes.end(), b.runtimes.begin(), b.runtimes.end(),
                             [](const auto& x, const auto& y) { return x.name == y.name && x.cpus == y.cpus; });
}

bool HasSpinning(const WorkloadRow& row) {
  return absl::c_any_of(row.findings,
                        [](const auto& found) { return found.finding().throttles == Throttles::kBySpinning; });
}

// cpulens sees no traffic. But no count changes the usage twofold, so the traffic has, unless a pool spun or the limit
// held the usage down.
bool HasOtherTraffic(const WorkloadRow& before, double then, const WorkloadRow& after, double now) {
  constexpr double kNoiseCpus = 0.02;
  const auto is_held = [](const WorkloadRow& row) { return row.load_states.contains(LoadState::kAtLimit); };
  if (std::abs(now - then) < kNoiseCpus * std::max(before.replicas, after.replicas)) return false;
  if (now > 2 * then) return !HasSpinning(after) && !(is_held(before) && after.allowed.most > before.allowed.most);
  return then > 2 * now && !HasSpinning(before) && !(is_held(after) && after.allowed.most < before.allowed.most);
}

std::vector<std::string> WhyIncomparable(const WorkloadRow& before, const WorkloadRow& after) {
  if (!before.load || !before.load->usage_cpus) return {"its load before is not known"};
  if (!after.load || !after.load->usage_cpus) return {"its load now is not known"};
  const Load& then = *before.load;
  const Load& now = *after.load;
  std::vector<std::string> reasons;
  const auto [shorter, longer] = std::minmax({then.window_seconds.value_or(0), now.window_seconds.value_or(0)});
  if (then.since_start != now.since_start) {
    reasons.push_back(absl::StrCat("only the load ", then.since_start ? "before" : "now", " includes a pod's start"));
  } else if (now.since_start && longer > 2 * shorter) {
    reasons.emplace_back("both are since the start, and one covers over twice the time of the other");
  }
  if (before.replicas != after.replicas)
    reasons.push_back(absl::StrCat("it had ", Counted(before.replicas, "pod"), ", and has ", after.replicas));
  if (HasOtherTraffic(before, *then.usage_cpus, after, *now.usage_cpus))
    reasons.emplace_back("its usage differs more than twofold, so its traffic probably does too");
  return reasons;
}

}  // namespace

void CompareWithBaseline(Result baseline, Result& result) {
  const auto names_of = [](const WorkloadRow& row) {
    return std::tuple(row.pod_namespace, row.workload, row.container);
  };
  std::map<std::tuple<std::string, std::string, std::string>, WorkloadRow> earlier;
  for (WorkloadRow& row : baseline.workloads) earlier.emplace(names_of(row), std::move(row));
  Result::Baseline& summary = result.baseline.emplace(Result::Baseline{baseline.LatestTime()});
  summary.is_earlier = result.nodes.empty() || summary.time < result.LatestTime();

  for (WorkloadRow& row : result.workloads) {
    auto found = earlier.extract(names_of(row));
    if (!found) continue;
    WorkloadRow& before = found.mapped();
    row.baseline = std::make_unique<WorkloadRow::Baseline>(
        WorkloadRow::Baseline{{KindsOnlyIn(row, before), KindsOnlyIn(before, row)}, WhyIncomparable(before, row)});
    WorkloadRow::Baseline& compared = *row.baseline;
    row.harm.changes = !compared.added.empty() || !compared.removed.empty() || !HaveSameCounts(before, row) ||
                       before.limit != row.limit ||
                       before.load.value_or(Load()).state != row.load.value_or(Load()).state;
    compared.row = std::make_unique<WorkloadRow>(std::move(before));
  }
  for (auto& [names, row] : earlier) summary.gone.push_back(std::move(row));
  for (Missing& missing : baseline.gaps.missing) {
    missing.reason.insert(0, "in the baseline: ");
    result.gaps.missing.push_back(std::move(missing));
  }
}

}  // namespace cpulens
