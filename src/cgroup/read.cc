#include "cgroup/read.h"

#include <absl/algorithm/container.h>
#include <absl/cleanup/cleanup.h>

#include <algorithm>

#include "cgroup/members.h"
#include "host/mounts.h"
#include "host/tasks.h"

namespace cpulens {
namespace {

// crun runs the container in a child of this name, and writes the limits there, or at both levels.
constexpr const char* kCrunChild = "container";

// Each level counts only the periods in which its own quota ran out. The larger of two counters is a counter too.
void TakeLargerThrottling(const Counters& child, Counters& counters) {
  counters.periods = std::max(counters.periods, child.periods);
  counters.throttled_periods = std::max(counters.throttled_periods, child.throttled_periods);
  counters.throttled_seconds = std::max(counters.throttled_seconds, child.throttled_seconds);
}

bool HaveSameThrottledTime(const LoadSample& a, const LoadSample& b) {
  return std::equal(a.levels.begin(), a.levels.end(), b.levels.begin(), b.levels.end(),
                    [](const auto& x, const auto& y) { return x.throttling.seconds == y.throttling.seconds; });
}

// The cgroup that a container's `limits` are of. Null if the container has any sub-cgroup other than that.
Cgroup* InnermostOf(Cgroup& container, const Limits& limits) {
  if (std::ssize(container.children) != limits.own_levels - 1) return nullptr;
  Cgroup& innermost = container.children.empty() ? container : *container.children.begin()->second;
  return innermost.children.empty() ? &innermost : nullptr;
}

// Its own, or those of the nearest ancestor that has any.
absl::StatusOr<CpuList> ReadEffectiveCpus(CgroupTree& tree, Cgroup& cgroup) {
  for (Cgroup* level = &cgroup; level != nullptr; level = level->parent) {
    const auto& own = level->ReadCpuset();
    if (!own.ok()) return own;
    if (CpuList usable = own->Intersect(tree.online()); !usable.empty()) return usable;
  }
  return tree.online();
}

std::optional<Limits> ReadLimits(CgroupTree& tree, Cgroup& cgroup, int own_levels, std::vector<Problem>& problems) {
  Limits limits;
  limits.cgroup = tree.version();
  limits.own_levels = own_levels;
  limits.online_cpus = tree.online().size();
  limits.share = cgroup.ReadLevel().share;
  for (Cgroup* level = &cgroup; level != nullptr; level = level->parent) {
    tree.WatchCpuset(*level);
    const Cgroup::Level& values = level->ReadLevel();
    if (values.problem) {
      AddProblem(problems, *values.problem);
      return std::nullopt;
    }
    limits.quotas.push_back(values.quota);
  }
  const auto cpus = ReadEffectiveCpus(tree, cgroup);
  if (!cpus.ok()) {
    AddProblem(problems, ProblemFrom(cpus.status(), "its cpuset"));
    return std::nullopt;
  }
  limits.cpuset = cpus->ToString();
  limits.cpuset_cpus = cpus->size();
  return limits;
}

std::optional<int> AllowedCpus(CgroupTree& tree, int pid) {
  return tree.is_cgroupfs() ? CountAllowedCpus(pid) : std::nullopt;
}

bool CheckLimits(CgroupTree& tree, Cgroup& cgroup, const Limits& limits, std::optional<int> allowed_cpus) {
  Cgroup* level = &cgroup;
  for (const std::optional<Quota>& quota : limits.quotas) {
    if (!level->CheckQuota(quota)) return false;
    // v1 refuses an ancestor a quota that is smaller than this one.
    if (quota && tree.version() == CgroupVersion::kV1) break;
    level = level->parent;
  }
  // No process may run outside its cpuset. Not reading it saves a tenth of the agent's CPU time at rest.
  if (allowed_cpus == limits.online_cpus && limits.cpuset_cpus == limits.online_cpus) return true;
  const auto cpus = ReadEffectiveCpus(tree, cgroup);
  return cpus.ok() && cpus->ToString() == limits.cpuset;
}

Places ReadPlaces(CgroupTree& tree, int pid, const Cgroup& cgroup) {
  std::string cgroups = ReadOfProcess(tree.root_dir(), pid, "cgroup");
  // v1 shows a main thread that has ended in the root of each hierarchy.
  if (FindCgroupLine(cgroups, "cpu") == "/")
    cgroups = ReadOfProcess(tree.root_dir(), LiveThreadOf(tree.root_dir(), pid), "cgroup");
  return ParsePlaces(cgroups, cgroup.path);
}

void MoveToCpuset(CgroupTree& tree, const std::string& path, Limits& limits) {
  const CpuList cpus = ReadCpusetAt(tree.files().hierarchies, path).value_or(CpuList()).Intersect(tree.online());
  if (cpus.empty()) return;
  limits.cpuset = cpus.ToString();
  limits.cpuset_cpus = cpus.size();
}

// Adds one group for each cpuset that the processes of `group` are in. `first` gets the places of the container's
// first process.
void SplitByCpuset(CgroupTree& tree, Cgroup& cgroup, ProcessGroup group, ContainerCgroup& container, Places& first) {
  constexpr size_t kMaxPlaced = 16;  // The rest go with the last of these.

  std::vector<std::optional<std::string>> cpusets;  // Of the groups that this call adds.
  const size_t base = container.groups.size();
  size_t index = 0;
  for (size_t i = 0; i < group.pids.size(); ++i) {
    if (i < kMaxPlaced) {
      const Places places = ReadPlaces(tree, group.pids[i], cgroup);
      if (container.groups.empty()) first = places;
      index = absl::c_find(cpusets, places.cpuset) - cpusets.begin();
      if (index == cpusets.size()) {
        cpusets.push_back(places.cpuset);
        container.groups.push_back({group.limits});
        if (places.cpuset) MoveToCpuset(tree, *places.cpuset, container.groups.back().limits);
      }
    }
    container.groups[base + index].pids.push_back(group.pids[i]);
  }
}

void ReadGroups(CgroupTree& tree, Cgroup& cgroup, int own_levels, ContainerCgroup& container, Places& first) {
  auto list = cgroup.ReadPids();
  if (!list.ok()) {
    AddProblem(container.problems, ProblemFrom(list.status(), "its cgroup.procs"));
    container.limits.reset();
    return;
  }
  container.hidden_processes = container.hidden_processes || list->hidden;
  if (!list->pids.empty()) {
    auto limits = own_levels == 1 ? container.limits : ReadLimits(tree, cgroup, own_levels, container.problems);
    if (!limits) container.limits.reset();
    ProcessGroup group{limits.value_or(Limits()), std::move(list->pids)};
    if (tree.version() == CgroupVersion::kV1) {
      SplitByCpuset(tree, cgroup, std::move(group), container, first);
    } else {
      container.groups.push_back(std::move(group));
    }
  }
  for (const auto& [name, child] : cgroup.children) {
    if (!child->container && !tree.IsKubelets(*child)) ReadGroups(tree, *child, own_levels + 1, container, first);
  }
}

Cgroup* CrunChildOf(Cgroup& container) {
  const auto child = container.children.find(kCrunChild);
  return child == container.children.end() ? nullptr : child->second.get();
}

// `counters` are the container's own.
LoadSample ReadLevels(CgroupTree& tree, Cgroup& own, const Counters& counters, bool with_parents_usage) {
  Cgroup* inner = CrunChildOf(own);
  const auto quota_of = [&](Cgroup& cgroup) { return tree.ReadLevelIfStale(cgroup).quota; };
  LoadSample sample{.usage_seconds = counters.usage_seconds};
  sample.AddLevel(0, inner == nullptr ? counters : own.ReadThrottling(), quota_of(own));
  if (inner != nullptr && quota_of(*inner)) sample.AddLevel(-1, inner->ReadThrottling(), quota_of(*inner));
  int level = 1;
  for (Cgroup* above = own.parent; above != nullptr; above = above->parent, ++level) {
    if (!quota_of(*above)) continue;
    Counters parents = above->ReadThrottling();
    if (with_parents_usage && tree.files().hierarchies.cpuacct)
      parents.usage_seconds = above->ReadCpuacctUsage(ControlFile::Kind::kRareValue);
    sample.AddLevel(level, parents, quota_of(*above));
  }
  return sample;
}

}  // namespace

ContainerCgroup ReadContainer(CgroupTree& tree, const std::string& path) {
  Cgroup& cgroup = tree.ContainerAt(path);
  ContainerCgroup container;
  container.path = path;
  container.inode = tree.is_cgroupfs() ? cgroup.inode : 0;
  container.name = *cgroup.container;
  container.nested = cgroup.outermost_container != nullptr && cgroup.outermost_container != &cgroup;
  if (!container.name.platform.is_unit()) {
    const bool below_pod = cgroup.parent != nullptr && cgroup.parent->pod;
    container.pod = below_pod && !cgroup.pod ? cgroup.parent->pod : cgroup.pod;
    if (below_pod) container.pod_share = cgroup.parent->ReadLevel().share;
  }
  container.limits = ReadLimits(tree, cgroup, 1, container.problems);
  container.can_have_quota = false;
  for (Cgroup* level = &cgroup; level != nullptr && !container.can_have_quota; level = level->parent)
    container.can_have_quota = level->ReadLevel().has_quota_file;
  container.counters = cgroup.ReadCounters();
  Places first;
  ReadGroups(tree, cgroup, 1, container, first);
  container.activity = cgroup.SyncLog().Take(cgroup.watch && tree.is_fully_watched());

  if (first.cpuset && container.limits && container.groups[0].limits.own_levels == 1)
    container.limits = container.groups[0].limits;
  if (first.cpuacct && !absl::StartsWith(*first.cpuacct + "/", path + "/"))
    container.counters.usage_seconds = ReadUsageAt(tree.files().hierarchies, *first.cpuacct, container.Pids());
  Cgroup* inner = CrunChildOf(cgroup);
  if (inner != nullptr) TakeLargerThrottling(inner->ReadThrottling(), container.counters);
  if (container.limits && cgroup.children.size() == 1 && inner != nullptr && container.groups.size() == 1 &&
      container.groups[0].limits.own_levels == 2) {
    const auto outer_share = container.limits->share;
    container.limits = container.groups[0].limits;
    if (!container.limits->share) container.limits->share = outer_share;
  }
  if (container.limits && container.limits->ContainerQuota())
    container.burst_us = std::max(cgroup.ReadBurst(), inner == nullptr ? 0 : inner->ReadBurst());
  if (cgroup.inner_cgroups_cut) {
    AddProblem(container.problems,
               {"too_many", absl::StrCat("only ", kMaxInnerCgroups, " of its sub-cgroups are read, to a depth of ",
                                         kMaxCgroupDepth)});
  }
  // A slice's counter has the time of all the units in it.
  const auto is_apart = [](const auto& child) { return child.second->container.has_value(); };
  if (container.name.platform.kind == Platform::Kind::kCgroup && absl::c_any_of(cgroup.children, is_apart))
    container.counters.usage_seconds.reset();
  cgroup.allows_quick_check =
      container.limits && container.problems.empty() && container.groups.size() == 1 && first == Places();
  if (cgroup.allows_quick_check) cgroup.allowed_cpus = AllowedCpus(tree, container.groups[0].pids[0]);
  if (tree.options().focus) NarrowToFamily(tree.root_dir(), *tree.options().focus, container);
  return container;
}

std::optional<QuickCheck> ReadQuickCheck(CgroupTree& tree, const ContainerCgroup& last, bool keep_open) {
  Cgroup& cgroup = tree.ContainerAt(last.path);
  Cgroup* occupied = cgroup.allows_quick_check ? InnermostOf(cgroup, *last.limits) : nullptr;
  if (occupied == nullptr) return std::nullopt;
  // The mask also tells when the process has ended, or has been pinned or moved to another cpuset.
  const auto allowed_cpus = AllowedCpus(tree, last.groups[0].pids[0]);
  if (allowed_cpus != cgroup.allowed_cpus) return std::nullopt;
  const bool was_keeping = std::exchange(tree.files().pool.keeping, keep_open);
  const absl::Cleanup restore = [&] { tree.files().pool.keeping = was_keeping; };
  if (!CheckLimits(tree, *occupied, *last.limits, allowed_cpus)) return std::nullopt;

  Counters counters = last.counters;
  // Without a quota there are no periods.
  if (tree.files().hierarchies.cpuacct && !last.limits->ContainerQuota()) {
    counters.usage_seconds = cgroup.ReadCpuacctUsage();
  } else {
    counters = cgroup.ReadCounters();
    if (occupied != &cgroup) TakeLargerThrottling(occupied->ReadThrottling(), counters);
  }
  return QuickCheck{counters, cgroup.SyncLog().Take(cgroup.watch && tree.is_fully_watched())};
}

std::optional<CpuTimeCheck> ReadCpuTime(CgroupTree& tree, const ContainerCgroup& last) {
  Cgroup& cgroup = tree.ContainerAt(last.path);
  if (!cgroup.allows_quick_check || !tree.is_fully_watched()) return std::nullopt;
  const auto usage = tree.files().hierarchies.cpuacct ? cgroup.ReadCpuacctUsage() : cgroup.ReadCounters().usage_seconds;
  return usage ? std::optional(CpuTimeCheck{*usage, cgroup.SyncLog().has_write()}) : std::nullopt;
}

bool CheckProcesses(CgroupTree& tree, const ContainerCgroup& last) {
  Cgroup& cgroup = tree.ContainerAt(last.path);
  const auto list = InnermostOf(cgroup, *last.limits)->ReadPids();
  return list.ok() && list->pids == last.groups[0].pids && list->hidden == last.hidden_processes;
}

LoadSample ReadLoadSample(CgroupTree& tree, const ContainerCgroup& last, const std::optional<LoadSample>& earlier) {
  Cgroup& own = tree.ContainerAt(last.path);
  Cgroup* inner = CrunChildOf(own);
  // A cgroup's cpu.stat.local leaves out what its children's quotas do.
  const auto read_local = [&] {
    return std::max(own.ReadLocalThrottling(), inner == nullptr ? std::nullopt : inner->ReadLocalThrottling());
  };
  const auto local_seconds = earlier ? earlier->local_seconds : read_local();
  LoadSample sample = ReadLevels(tree, own, last.counters, !local_seconds);
  // The local time grows only with the time of some level.
  const bool may_have_grown = earlier && (tree.shows_only_a_part() || !HaveSameThrottledTime(*earlier, sample));
  sample.local_seconds = may_have_grown ? read_local() : local_seconds;
  return sample;
}

LoadSample ReadCountersNow(CgroupTree& tree, const ContainerCgroup& last) {
  Cgroup& own = tree.ContainerAt(last.path);
  return ReadLevels(tree, own, own.ReadCounters(), false);
}

}  // namespace cpulens
