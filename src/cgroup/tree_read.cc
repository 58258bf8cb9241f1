// Reading a container's values through the tree.
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include "cgroup/tree.h"

namespace cpulens {

std::optional<Limits> CgroupTree::ReadLimits(Cgroup& cgroup, int own_levels, std::vector<Problem>& problems) {
  Limits limits;
  limits.cgroup = version();
  limits.own_levels = own_levels;
  limits.online_cpus = online_.size();
  limits.share = cgroup.ReadLevel(hierarchies_, pass_).share;
  std::optional<CpuList> cpuset;
  for (Cgroup* level = &cgroup; level != nullptr; level = level->parent) {
    WatchCpuset(*level);
    const Cgroup::Level& values = level->ReadLevel(hierarchies_, pass_);
    if (values.problem) {
      AddProblem(problems, *values.problem);
      return std::nullopt;
    }
    limits.quotas.push_back(values.quota);
    if (cpuset) continue;
    const auto& own = level->ReadCpuset(hierarchies_, pass_);
    if (!own.ok()) {
      AddProblem(problems, ProblemFrom(own.status(), "its cpuset"));
      return std::nullopt;
    }
    if (CpuList usable = own->Intersect(online_); !usable.empty()) cpuset = std::move(usable);
  }
  const CpuList& effective = cpuset ? *cpuset : online_;
  limits.cpuset = effective.ToString();
  limits.cpuset_cpus = effective.size();
  return limits;
}

void CgroupTree::ReadGroups(Cgroup& cgroup, int own_levels, ContainerCgroup& container) {
  auto list = cgroup.ReadPids(hierarchies_);
  if (!list.ok()) {
    AddProblem(container.problems, ProblemFrom(list.status(), "its cgroup.procs"));
    container.limits.reset();
    return;
  }
  container.hidden_processes = container.hidden_processes || list->hidden;
  if (!list->pids.empty()) {
    auto limits = own_levels == 1 ? container.limits : ReadLimits(cgroup, own_levels, container.problems);
    if (!limits) container.limits.reset();
    container.groups.push_back({limits.value_or(Limits()), std::move(list->pids)});
  }
  for (const auto& [name, child] : cgroup.children) {
    if (!child->container) ReadGroups(*child, own_levels + 1, container);
  }
}

ContainerCgroup CgroupTree::Read(const std::string& path) {
  Cgroup& cgroup = *containers_.at(path);
  ContainerCgroup container;
  container.path = path;
  container.inode = is_cgroupfs_ ? cgroup.inode : 0;
  container.name = *cgroup.container;
  container.nested = cgroup.outermost_container != &cgroup;
  container.pod = cgroup.pod ? cgroup.pod : cgroup.parent->pod;
  if (cgroup.parent->pod) container.pod_share = cgroup.parent->ReadLevel(hierarchies_, pass_).share;
  container.limits = ReadLimits(cgroup, 1, container.problems);
  container.counters = cgroup.ReadCounters(hierarchies_);
  ReadGroups(cgroup, 1, container);

  // crun runs the container in a child of that name, and writes the limits there, or at both levels.
  if (container.limits && cgroup.children.size() == 1 && cgroup.children.contains("container") &&
      container.groups.size() == 1 && container.groups[0].limits.own_levels == 2) {
    const auto outer_share = container.limits->share;
    container.limits = container.groups[0].limits;
    if (!container.limits->share) container.limits->share = outer_share;
  }
  if (cgroup.inner_cgroups_cut) {
    AddProblem(container.problems,
               {"too_many", absl::StrCat("only ", kMostInnerCgroups, " of its sub-cgroups are read, to a depth of ",
                                         kMostCgroupDepth)});
  }
  return container;
}

LoadSample CgroupTree::ReadLoad(const ContainerCgroup& container) {
  Cgroup& own = *containers_.at(container.path);
  LoadSample sample{.usage_seconds = container.counters.usage_seconds,
                    .pressure_seconds = own.ReadPressure(hierarchies_)};
  const auto add = [&](int level, const Counters& counters) {
    if (!counters.periods || !counters.throttled_periods) return;
    sample.throttling.push_back(
        {level, *counters.periods, *counters.throttled_periods, counters.throttled_seconds.value_or(0)});
  };
  const auto add_if_limited = [&](int level, Cgroup& cgroup) {
    if (cgroup.ReadLevel(hierarchies_, pass_).quota) add(level, cgroup.ReadThrottling(hierarchies_));
  };
  add(0, container.counters);
  if (const auto inner = own.children.find("container"); inner != own.children.end())
    add_if_limited(-1, *inner->second);
  int level = 0;
  for (Cgroup* above = own.parent; above != nullptr; above = above->parent) add_if_limited(++level, *above);
  return sample;
}

KubeletShares CgroupTree::ReadKubeletShares() {
  KubeletShares shares;
  if (version() != CgroupVersion::kV1) return shares;
  int kubelets = 0;
  for (Cgroup* cgroup : kubelet_cgroups_) {
    const auto share = cgroup->ReadLevel(hierarchies_, pass_).share;
    if (cgroup->pod) {
      shares.pods.push_back(share);
    } else {
      shares.kubepods = share;
      ++kubelets;
    }
  }
  // With --cgroup-root below kubepods, only some of the pods are in view.
  const bool whole = top_->path.empty() || !absl::StrContains(DirName(top_->path), "kubepods");
  return kubelets == 1 && whole ? shares : KubeletShares();
}

}  // namespace cpulens
