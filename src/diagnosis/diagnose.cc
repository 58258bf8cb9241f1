#include "diagnosis/diagnose.h"

#include "findings/rules.h"
#include "kube/derived_values.h"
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

Platform SettlePlatform(const ContainerFacts& facts) {
  if (facts.platform) return *facts.platform;
  return {facts.qos || !facts.identity.pod.empty() ? Platform::Kind::kPod : Platform::Kind::kContainer};
}

std::vector<std::string> UnseenOf(const ContainerFacts& facts, bool in_pod) {
  std::vector<std::string> unseen;
  if (facts.parents_unseen) {
    unseen.push_back(absl::StrCat("The cgroups above its own cannot be seen from inside, so a parent's quota",
                                  in_pod ? ", such as its pod's," : "", " may allow it less."));
  }
  if (facts.from_inside && in_pod && !facts.manifest.spec)
    unseen.emplace_back("Its spec, its workload and its node are not known from inside; the pod goes by its hostname.");
  return unseen;
}

// glibc allows 8 arenas for each CPU that it counts, and it reads no quota.
std::vector<std::string> NotesOf(const ContainerFacts& facts) {
  constexpr int kArenasPerCpu = 8;
  const auto quota = facts.limits ? facts.limits->EffectiveQuota() : std::nullopt;
  const int enough = kArenasPerCpu * (quota ? quota->RoundedUp() : 0);
  if (!quota || facts.malloc_arenas < 2 * enough) return {};
  return {absl::StrCat("A process has about ", facts.malloc_arenas,
                       " malloc arenas, each of which can hold on to freed memory. glibc allows ", kArenasPerCpu,
                       " for each CPU, whatever the quota. MALLOC_ARENA_MAX=", enough, " would match the quota.")};
}

// What a report needs from the runtime's kind.
void AddDescriptions(RuntimeReport& report) {
  const RuntimeKind& kind = KindOf(report.runtime);
  report.title = Describe(report.runtime);
  report.library_title = kind.names.library;
  const auto cpus = report.by_rule.resizes_itself ? report.cpus() : report.cpus_at_start;
  if (kind.sized != nullptr && cpus) report.sized = kind.sized(report.runtime, *cpus);
}

// A restart also reads the spec anew.
void FollowSpec(const RuntimeFacts& facts, const ContainerReport& container, RuntimeReport& report) {
  const Manifest& manifest = container.manifest;
  if ((manifest.followers.empty() && manifest.ray_cpus == RayCpus::kNotKuberay) || manifest.resize_pending) return;
  const Runtime& now = report.settled ? *report.settled : report.runtime;
  const auto resized_at = container.LastResize();
  const Runtime next = AtNextStart(now, manifest, manifest.may_be_resized || resized_at);
  if (next == now || report.origin == Origin::kProgram) return;
  report.fresh_cpus = Predict(next, facts.settings).cpus;
  if (!report.changed_at) report.changed_at = resized_at;
}

}  // namespace

ContainerReport Diagnose(const ContainerFacts& facts) {
  ContainerReport report;
  report.identity = facts.identity;
  report.state = facts.state;
  report.cgroup_path = facts.cgroup_path;
  report.platform = SettlePlatform(facts);
  report.starter = facts.starter;
  report.from_inside = facts.from_inside;
  report.unseen = UnseenOf(facts, report.in_pod());
  report.qos = facts.qos;
  report.limits = facts.limits;
  report.request = KnownRequest(facts, report.in_pod());
  report.manifest = facts.manifest;
  report.timeline = facts.history.timeline;
  report.moments_dropped = facts.history.moments_dropped;
  report.pools = facts.pools;
  report.threads = facts.threads;
  report.spins = facts.spins;
  report.constraint = facts.constraint;
  report.burst_us = facts.burst_us;
  report.notes = NotesOf(facts);
  report.problems = facts.problems;
  for (const RuntimeFacts& runtime : facts.runtimes) {
    const RuntimeStart* start =
        FindStart(facts.history.starts, runtime.detected.runtime.name, runtime.detected.process);
    report.runtimes.push_back(EvaluateRuntime(runtime, start, facts.history.timeline));
    FollowSpec(runtime, report, report.runtimes.back());
    AddDescriptions(report.runtimes.back());
  }
  AddFindings(facts, report);
  return report;
}

}  // namespace cpulens
