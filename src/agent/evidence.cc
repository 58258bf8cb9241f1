#include "agent/evidence.h"

#include <absl/algorithm/container.h>

namespace cpulens {
namespace {

// Where its processes cannot be read, a pause container is one without a name, request or limit in a pod that has
// names.
bool SeemsToBePause(const Evidence& evidence) {
  const auto& limits = evidence.cgroup.limits;
  const bool bare = limits && limits->share <= 2 && !limits->ContainerQuota();
  return bare && !evidence.named && !evidence.identity.pod.empty() && !evidence.starter;
}

bool HasQuotaOrRuntime(const Evidence& evidence) {
  const auto limited = [](const ProcessGroup& group) { return group.limits.EffectiveQuota().has_value(); };
  return absl::c_any_of(evidence.cgroup.groups, limited) || evidence.failure ||
         (evidence.process_facts && !evidence.process_facts->detected_runtimes.empty());
}

}  // namespace

const Manifest& Evidence::manifest() const {
  static const Manifest kNone;
  return from_api ? *from_api : kNone;
}

// A pause program can be written in Go, so in a pod it also takes a quota to be a workload of that name.
bool Evidence::is_pause() const {
  if (named || !read_as(ProcessFacts::Kind::kPause) || is_unit()) return false;
  return !process_facts->shows_work() || (cgroup.pod && !(cgroup.limits && cgroup.limits->ContainerQuota()));
}

const Limits* Evidence::LimitsOf(int pid) const {
  for (const ProcessGroup& group : cgroup.groups) {
    if (cgroup.limits && absl::c_binary_search(group.pids, pid)) return &group.limits;
  }
  return nullptr;
}

std::optional<int> Evidence::PinnedCpusOf(int pid) const {
  const auto found = pinned_cpus.find(pid);
  return found == pinned_cpus.end() ? std::nullopt : std::optional(found->second);
}

bool IsHidden(const Evidence& evidence, const NodeContext& node) {
  return (evidence.cgroup.groups.empty() && evidence.cgroup.hidden_processes) ||
         (node.pids_hidden && evidence.cgroup.counters.usage_seconds > 0);
}

bool IsListed(const Evidence& evidence, const NodeContext& node) {
  if (evidence.is_unit() && !node.lists_every_unit && !HasQuotaOrRuntime(evidence)) return false;
  // A sandbox runs its pod's containers, whose own cgroups stay empty.
  if (evidence.in_opaque_pod && evidence.named) return true;
  if (evidence.is_pause()) return false;
  if (IsHidden(evidence, node)) return !SeemsToBePause(evidence);
  if (evidence.failure) return evidence.has_processes() && !SeemsToBePause(evidence);
  // An empty cgroup has ended. One that cannot be read only seems empty.
  if (!evidence.has_processes()) return !evidence.cgroup.limits;
  const bool may_become_pause = !evidence.named && evidence.read_as(ProcessFacts::Kind::kStarting);
  return evidence.process_facts && !may_become_pause;
}

std::optional<Platform> PlatformOf(const Evidence& evidence) {
  if (!evidence.is_unit() && !evidence.is_outside_pods()) return std::nullopt;
  const auto& process_facts = evidence.process_facts;
  if (process_facts && process_facts->provenance && process_facts->provenance->platform)
    return process_facts->provenance->platform;
  const Platform& by_path = evidence.cgroup.name.platform;
  return by_path.kind != Platform::Kind::kContainer || evidence.starter ? std::optional(by_path) : std::nullopt;
}

State StateOf(const Evidence& evidence, const NodeContext& node) {
  if (!evidence.cgroup.limits) return State::kUnreadable;
  if (evidence.cgroup.name.virtual_machine || evidence.is_sandbox() ||
      (evidence.in_opaque_pod && !evidence.has_processes()))
    return State::kOpaque;
  if (IsHidden(evidence, node)) return State::kDenied;
  if (evidence.failure) return State::kTimeout;
  // Without the right to trace, hidepid makes a process seem gone.
  const bool denied = evidence.process_facts &&
                      (evidence.process_facts->maps_denied || evidence.process_facts->environment_denied ||
                       (evidence.process_facts->kind == ProcessFacts::Kind::kGone && !node.may_trace && node.booted));
  return denied ? State::kDenied : State::kOk;
}

std::vector<Problem> ProblemsOf(const Evidence& evidence, const NodeContext& node) {
  std::vector<Problem> problems = evidence.cgroup.problems;
  if (IsHidden(evidence, node)) {
    AddProblem(problems, {"denied", "its processes are outside the agent's pid namespace"});
  } else if (evidence.failure) {
    AddProblem(problems, *evidence.failure);
  } else if (evidence.process_facts && evidence.has_processes()) {
    if (evidence.process_facts->maps_denied) AddProblem(problems, {"denied", "its processes may not be read"});
    if (evidence.process_facts->kind == ProcessFacts::Kind::kGone && !evidence.process_facts->maps_denied)
      AddProblem(problems, {"io", "its processes are not in /proc"});
    for (const Problem& problem : evidence.process_facts->problems) AddProblem(problems, problem);
  }
  return problems;
}

std::vector<RuntimeFacts> RuntimesOf(const Evidence& evidence, const NodeContext& node) {
  std::vector<RuntimeFacts> runtimes;
  if (!evidence.process_facts || IsHidden(evidence, node)) return runtimes;
  for (const DetectedRuntime& detected : evidence.process_facts->detected_runtimes) {
    const Limits* limits = evidence.LimitsOf(detected.process.pid);
    if (limits == nullptr) continue;
    runtimes.push_back({detected,
                        {*limits, detected.view, node.gaps, evidence.PinnedCpusOf(detected.process.pid)},
                        evidence.recent_limits});
  }
  return runtimes;
}

}  // namespace cpulens
