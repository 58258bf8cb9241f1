// It is throttled, and no count or pool is known to be the cause.
#include "findings/rule.h"

namespace cpulens {
namespace {

Fix AdviseOnLimit(const ContainerReport& container, const Constraint& constraint, const Limits& limits) {
  if (constraint.by_parent) {
    return {{Manual{container.in_pod() ? "Raise the limit of its pod, or of whatever else above it has that quota"
                                       : "Raise the limit of the cgroup above it that has that quota"}}};
  }
  if (limits.EffectiveCpus() >= limits.cpuset_cpus) {
    Fix fix{{Manual{"Remove the quota: its cpuset allows it no more anyway, so the quota only adds stalls"}}};
    if (container.qos == Qos::kGuaranteed)
      fix.cautions.emplace_back("From Kubernetes 1.33, the kubelet sets no quota on exclusive CPUs.");
    if (constraint.state == LoadState::kAtLimit) fix.cautions.emplace_back("To do more work, it needs more CPUs.");
    return fix;
  }
  if (constraint.state == LoadState::kAtLimit) {
    return {.edits = {Manual{"Raise its CPU limit, or give it less work"}},
            .cautions = {"How much it needs cannot be seen while it is held at the limit, so raise that in steps."}};
  }
  return {.edits = {Manual{"If the pauses matter, raise its CPU limit. With --sample 10s, cpulens finds the smallest "
                           "limit that ends them"}},
          .cautions = {"Its request can stay as it is, unless the two have to be equal."}};
}

std::optional<Finding> FindThrottledByLimit(const ContainerCase& subject) {
  const ContainerReport& container = subject.container;
  const auto quota = container.limits ? container.limits->EffectiveQuota() : std::nullopt;
  if (!container.constraint || !container.constraint->throttles() || !container.limits || !quota) return std::nullopt;
  const bool explained = absl::c_any_of(container.findings, [](const Finding& finding) {
    return finding.severity == Severity::kWarning &&
           (finding.throttles == Throttles::kByCount || finding.throttles == Throttles::kBySpinning);
  });
  if (explained) return std::nullopt;

  const Constraint& constraint = *container.constraint;
  const bool count_is_fine =
      !container.runtimes.empty() && !container.HasUnknown() &&
      absl::c_none_of(container.findings, [](const Finding& other) { return other.throttles == Throttles::kByCount; });
  std::string why = constraint.by_parent ? "A parent's quota, which it may share with others, holds it back."
                    : constraint.state == LoadState::kAtLimit
                        ? absl::StrCat("It uses all of its ", Cpus(quota->cpus()), ", and the limit holds it there.")
                        : absl::StrCat("On average it needs less than its ", Cpus(quota->cpus()),
                                       ", but its bursts use up the quota of a period, and it then stands still.");
  absl::StrAppend(&why, count_is_fine ? " Its count is fine." : " No count or pool is known to be the cause.");
  if (container.burst_us > 0) absl::StrAppend(&why, " Its CPU burst is not enough to end that.");
  return Finding{.throttles = Throttles::kByLimit,
                 .why = std::move(why),
                 .fix = AdviseOnLimit(container, constraint, *container.limits)};
}

}  // namespace

extern const FindingRule kThrottledByLimit = {.kind = {"throttled_by_limit"}, .of_container = FindThrottledByLimit};

}  // namespace cpulens
