#include "diagnosis/diagnose.h"

#include <algorithm>

#include "kube/cgroup_values.h"
#include "runtimes/kinds.h"

namespace cpulens {
namespace {

std::optional<Millicpus> KnownRequest(const ContainerFacts& facts, bool in_pod) {
  if (const auto& spec = facts.manifest.spec) {
    if (spec->request || spec->limit) return spec->request ? spec->request : spec->limit;
    // A pod-level request belongs to all of the pod's containers together.
    return facts.manifest.pod_level == CpuResources() ? std::optional<Millicpus>(0) : std::nullopt;
  }
  if (facts.qos == Qos::kBestEffort) return 0;
  const auto& limits = facts.limits;
  if (in_pod && limits && limits->cgroup == CgroupVersion::kV1 && limits->share)
    return RequestFromShares(*limits->share);
  return std::nullopt;
}

// What a report needs from the runtime's kind.
void AddDescriptions(RuntimeReport& report) {
  const RuntimeKind& kind = KindOf(report.runtime);
  report.title = Describe(report.runtime);
  report.library_title = kind.names.library;
  const auto cpus = report.by_rule.resizes_itself ? report.cpus() : report.cpus_at_start;
  if (kind.sized != nullptr && cpus) report.sized = kind.sized(report.runtime, *cpus);
}

}  // namespace

Confirmation ShowQuota(CgroupVersion cgroup) {
  return {cgroup == CgroupVersion::kV1 ? "cat /sys/fs/cgroup/cpu/cpu.cfs_quota_us" : "cat /sys/fs/cgroup/cpu.max"};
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
  report.pools = facts.pools;
  report.problems = facts.problems;
  AddManifestFindings(report);
  for (const RuntimeFacts& runtime : facts.runtimes) {
    const RuntimeStart* start = facts.history.FindStart(runtime.sighting.runtime.name, runtime.sighting.process);
    report.runtimes.push_back(EvaluateRuntime(runtime, start, facts.history.timeline));
    AddDescriptions(report.runtimes.back());
  }
  const PoolEvidence pools(facts, report.runtimes);
  for (RuntimeReport& runtime : report.runtimes) AddRuntimeFindings(runtime, pools, report);
  AddPoolFindings(pools, report);
  std::stable_sort(report.findings.begin(), report.findings.end(),
                   [](const Finding& a, const Finding& b) { return a.severity > b.severity; });
  return report;
}

}  // namespace cpulens
