// A pod has started a container outside its own cgroup, where that may use more CPUs.
#include "findings/rule.h"

namespace cpulens {
namespace {

std::optional<Finding> FindOutsidePodQuota(const ContainerCase& subject) {
  const ContainerReport& container = subject.container;
  if (!container.starter || !container.starter->quota || !container.limits) return std::nullopt;
  const Quota& quota = *container.starter->quota;
  if (container.limits->EffectiveCpus() <= quota.cpus()) return std::nullopt;
  return Finding{
      .severity = Severity::kWarning,
      .why = absl::StrCat("The pod's container ", container.starter->container, ", which may use ", Cpus(quota.cpus()),
                          ", started this one outside the pod's cgroup. There it may use ",
                          container.limits->EffectiveCpus(), ", and the kubelet does not count it."),
      .fix = {.edits = {Manual{"Have the engine in the pod create its containers below its own cgroup, with the "
                               "--cgroup-parent of dockerd or of podman run"}},
              .alternatives = {absl::StrCat("give each container a limit of its own: --cpus ", quota.cpus())}}};
}

}  // namespace

extern const FindingRule kOutsidePodQuota = {.kind = {"outside_pod_quota"}, .of_spec = FindOutsidePodQuota};

}  // namespace cpulens
