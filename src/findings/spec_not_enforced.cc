// The kernel's quota is not the spec's limit.
#include "findings/rule.h"
#include "kube/derived_values.h"

namespace cpulens {
namespace {

bool Enforces(const Quota& quota, Millicpus limit) {
  // With the systemd driver, runc rounds up to a multiple of 10m.
  const Quota exact = QuotaFor(limit, quota.period_us);
  const Quota rounded = QuotaFor((limit + 9) / 10 * 10, quota.period_us);
  return limit == kMaxMillicpus || (quota.quota_us >= exact.quota_us && quota.quota_us <= rounded.quota_us);
}

Manual Enforce(bool has_quota, bool can_have_quota) {
  if (has_quota) {
    return {
        "Something on the node has rewritten the cgroup, such as a CPU burst or tuning agent. Stop it, then restart "
        "the pod"};
  }
  if (can_have_quota)
    return {"Turn enforcement on in the kubelet's configuration, then restart the pod", {"cpuCFSQuota: true"}};
  return {
      "This node's kernel has no CPU bandwidth control, so no setting can enforce a limit. Move the pod, or boot a "
      "kernel built with CONFIG_CFS_BANDWIDTH"};
}

std::optional<Finding> FindSpecNotEnforced(const ContainerCase& subject) {
  const ContainerReport& container = subject.container;
  const Manifest& manifest = container.manifest;
  if (!manifest.spec || !container.limits || container.state == State::kOpaque) return std::nullopt;
  if (manifest.resize_pending || manifest.older_than_limits) return std::nullopt;
  const auto quota = container.limits->ContainerQuota();
  // A container without a limit gets the pod's, as its own quota or through the pod's cgroup.
  const auto limit = manifest.spec->limit ? manifest.spec->limit : manifest.pod_level.limit;
  const auto held = manifest.spec->limit || quota || !limit ? quota : container.limits->EffectiveQuota();
  if (held ? limit && Enforces(*held, *limit) : !limit) return std::nullopt;
  const bool exclusive = container.qos == Qos::kGuaranteed && limit == Millicpus{1000} * container.limits->cpuset_cpus;
  if (!held && exclusive) return std::nullopt;

  const bool holds_less = held && held->cpus() < ToCpus(limit.value_or(kMaxMillicpus));
  return Finding{.severity = Severity::kWarning,
                 .throttles = holds_less ? Throttles::kByLimit : Throttles::kNo,
                 .why = absl::StrCat("The spec has ", limit ? "a limit of " + FormatQuantity(*limit) : "no limit",
                                     ", but the kernel holds ", held ? "a quota of " + Cpus(held->cpus()) : "no quota",
                                     ". Runtimes go by the kernel."),
                 .fix = {{Enforce(held.has_value(), subject.facts.can_have_quota)}}};
}

}  // namespace

extern const FindingRule kSpecNotEnforced = {.kind = {"spec_not_enforced"}, .of_spec = FindSpecNotEnforced};

}  // namespace cpulens
