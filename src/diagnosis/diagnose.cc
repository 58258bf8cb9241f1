#include "diagnosis/diagnose.h"

#include <absl/strings/str_cat.h>

#include <algorithm>

#include "kube/cgroup_values.h"
#include "model/phrases.h"
#include "runtimes/kinds.h"
#include "runtimes/predict.h"

namespace cpulens {
namespace {

std::optional<Millicpus> KnownRequest(const ContainerFacts& facts, bool in_pod) {
  if (const auto& spec = facts.manifest.spec) {
    return spec->request.value_or(spec->limit.value_or(facts.manifest.pod_level.request.value_or(0)));
  }
  if (facts.qos == Qos::kBestEffort) return 0;
  const auto& limits = facts.limits;
  if (in_pod && limits && limits->cgroup == CgroupVersion::kV1 && limits->share)
    return RequestFromShares(*limits->share);
  return std::nullopt;
}

// What is fixed at start keeps the value that it had then.
Prediction KeepFixedValues(const Prediction& start, Prediction now) {
  for (Count& count : now.counts) {
    for (const Count& then : start.counts) {
      if (then.call == count.call && (then.fixed_at_start || count.fixed_at_start)) count.cpus = then.cpus;
    }
  }
  if (!start.fixed_at_start && !now.fixed_at_start) return now;
  Prediction kept = start;
  kept.counts = std::move(now.counts);
  kept.fixed_at_start = true;
  if (start.cpus != now.cpus) kept.reason = absl::StrCat("It counts only once. At its start: ", start.reason);
  return kept;
}

// A count that can be read off the process was set at its start. If it is not the rule's, a restart would bring it
// back.
void ApplyObservedCount(int observed, RuntimeReport& report) {
  report.observed_cpus = report.cpus_at_start = observed;
  if (report.chose_for_itself()) report.fresh_cpus = observed;
}

void ApplyStartEvidence(const StartEvidence& evidence, RuntimeReport& report) {
  const CpuRange& range = evidence.range;
  const auto assumed = report.cpus_at_start;
  report.start_contradicted = assumed && (*assumed < range.least || *assumed > range.most);
  report.start_evidence = absl::StrCat(
      evidence.witness, " mean a start with ", Describe(range),
      report.start_contradicted ? absl::StrCat(", which contradicts the ", *assumed, " that the cgroup suggests.")
                                : ".");
  if (assumed && !report.start_contradicted) return;
  const bool single = range.least == range.most;
  report.cpus_at_start = single ? std::optional(range.least) : std::nullopt;
  if (!single) report.start_range = range;
}

// What a report needs from the runtime's kind.
void AddDescriptions(RuntimeReport& report) {
  const RuntimeKind& kind = KindOf(report.runtime);
  report.title = Describe(report.runtime);
  report.library_title = kind.names.library;
  const auto cpus = report.by_rule.resizes_itself ? report.cpus() : report.cpus_at_start;
  if (kind.sized != nullptr && cpus) report.sized = kind.sized(report.runtime, *cpus);
}

void FollowTimeline(const RuntimeFacts& facts, absl::Time since, const std::vector<Moment>& timeline,
                    RuntimeReport& report) {
  Settings settings = facts.settings;
  for (const Moment& moment : timeline) {
    const bool same_cgroup = moment.limits.own_levels == facts.settings.limits.own_levels;
    settings.limits = moment.limits;
    std::optional<int> cpus = moment.limits == facts.settings.limits ? report.fresh_cpus : std::nullopt;
    if (same_cgroup && !cpus) cpus = Predict(report.runtime, settings).cpus;
    if (!report.timeline_cpus.empty() && report.timeline_cpus.back() != cpus && moment.time >= since) {
      report.changed_at = moment.time;
    }
    report.timeline_cpus.push_back(cpus);
  }
}

}  // namespace

Confirmation ShowQuota(CgroupVersion cgroup) {
  return {cgroup == CgroupVersion::kV1 ? "cat /sys/fs/cgroup/cpu/cpu.cfs_quota_us" : "cat /sys/fs/cgroup/cpu.max"};
}

RuntimeReport EvaluateRuntime(const RuntimeFacts& facts, const RuntimeStart* start,
                              const std::vector<Moment>& timeline) {
  const Sighting& sighting = facts.sighting;
  RuntimeReport report;
  report.runtime = sighting.runtime;
  report.limits = facts.settings.limits;
  report.pid = sighting.process.pid;
  report.processes = sighting.processes;
  report.workers = sighting.workers;
  report.threads = sighting.threads;
  report.by_rule = Predict(sighting.runtime, facts.settings);
  report.fresh_cpus = report.cpus_at_start = report.by_rule.cpus;
  if (start != nullptr) {
    report.start_observed = start->observed;
    report.changes = start->changes;
    if (start->limits != facts.settings.limits || start->pinned_cpus != facts.settings.pinned_cpus) {
      const Prediction then =
          Predict(sighting.runtime, {start->limits, facts.settings.view, facts.settings.gaps, start->pinned_cpus});
      report.cpus_at_start = then.cpus;
      report.by_rule = KeepFixedValues(then, std::move(report.by_rule));
    }
    FollowTimeline(facts, start->time, timeline, report);
  }
  if (sighting.observed_cpus) ApplyObservedCount(*sighting.observed_cpus, report);
  const auto find_evidence = KindOf(report.runtime).start_evidence;
  if (find_evidence != nullptr && !report.start_observed) {
    if (const auto evidence = find_evidence(report.runtime, report.limits.online_cpus))
      ApplyStartEvidence(*evidence, report);
  }
  return report;
}

ContainerReport Diagnose(const ContainerFacts& facts) {
  ContainerReport report;
  report.identity = facts.identity;
  report.state = facts.state;
  report.cgroup_path = facts.cgroup_path;
  report.in_pod = facts.qos || !facts.identity.pod.empty();
  report.qos = facts.qos;
  report.limits = facts.limits;
  report.request = KnownRequest(facts, report.in_pod);
  report.manifest = facts.manifest;
  report.timeline = facts.history.timeline;
  report.moments_dropped = facts.history.moments_dropped;
  report.problems = facts.problems;
  AddManifestFindings(report);
  for (const RuntimeFacts& runtime : facts.runtimes) {
    const RuntimeStart* start = facts.history.FindStart(runtime.sighting.runtime.name, runtime.sighting.process);
    report.runtimes.push_back(EvaluateRuntime(runtime, start, facts.history.timeline));
    AddDescriptions(report.runtimes.back());
    AddRuntimeFindings(report.runtimes.back(), report);
  }
  std::stable_sort(report.findings.begin(), report.findings.end(),
                   [](const Finding& a, const Finding& b) { return a.severity > b.severity; });
  return report;
}

}  // namespace cpulens
