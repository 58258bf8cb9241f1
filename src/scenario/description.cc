#include "scenario/description.h"

#include <absl/algorithm/container.h>

namespace cpulens {
namespace {

// Also gives the container the spec that its cgroup was written from, if it was.
Limits SetUpCgroup(const Description& description, Manifest& manifest) {
  Limits limits = NewContainerCgroup(description.cgroup, description.node_cpus, description.cpuset);
  CpuResources spec = Admit(description.spec.value_or(CpuResources()));
  CgroupWrites writes{spec.limit, description.share, description.period_us};
  std::optional<Quota> raw_quota;
  if (description.quota_us) raw_quota = Quota{*description.quota_us, description.period_us};
  if (!description.share) {
    if (raw_quota) spec = Admit({spec.request, LimitBehind(*raw_quota)});
    writes.share =
        ShareFor(spec.request.value_or(description.pod_limit.value_or(0)), description.cgroup, description.formula);
    manifest.spec = spec;
  }
  // A container without a limit gets the pod's, also for its share if it has no request.
  if (!spec.limit) writes.limit = description.pod_limit;
  Write(writes, limits);
  if (raw_quota) limits.quotas[0] = raw_quota;
  if (description.pod_quota_us) limits.quotas[1] = Quota{*description.pod_quota_us, description.period_us};
  return limits;
}

void TakeAwayControllers(const Description& description, Settings& settings) {
  const auto missing = [&](Controller controller) { return description.missing_controllers.contains(controller); };
  const auto on_v1 = [&](Controller controller) { return description.v1_controllers.contains(controller); };
  const auto no_row = [&](Controller controller) {
    return missing(controller) || description.missing_rows.contains(controller);
  };
  settings.gaps = {.cpu_row = no_row(Controller::kCpu),
                   .cpuacct_row = no_row(Controller::kCpuacct),
                   .cpuset_row = no_row(Controller::kCpuset),
                   .memory_row = no_row(Controller::kMemory),
                   .memory_controller = missing(Controller::kMemory) || on_v1(Controller::kMemory),
                   .cpuacct_on_v1 = on_v1(Controller::kCpuacct),
                   .cpuset_on_v1 = on_v1(Controller::kCpuset),
                   .memory_on_v1 = on_v1(Controller::kMemory)};
  settings.view.has_v1_siblings = description.missing_controllers.empty();
  settings.view.has_v1_lines = !description.v1_controllers.empty();
  if (!missing(Controller::kCpu)) return;
  absl::c_fill(settings.limits.quotas, std::nullopt);
  settings.limits.share.reset();
}

}  // namespace

ContainerFacts SetUp(const Description& description, std::optional<Runtime> runtime) {
  ContainerFacts facts;
  Settings settings{.limits = SetUpCgroup(description, facts.manifest), .pinned_cpus = description.pinned_cpus};
  settings.view = ViewIn(description.cgroup_namespace, settings.limits);
  if (description.host_sys && description.cgroup_namespace == CgroupNamespace::kPrivate) {
    settings.view.last_mount = View::LastMount::kNoQuota;
  }
  TakeAwayControllers(description, settings);
  facts.qos = Qos::kBurstable;
  facts.limits = settings.limits;
  facts.can_have_quota = !description.missing_controllers.contains(Controller::kCpu);
  if (runtime) facts.runtimes = {{{*std::move(runtime)}, settings}};
  facts.manifest.older_than_limits = true;  // Spec and cgroup have one source, so there is nothing to compare.
  return facts;
}

}  // namespace cpulens
