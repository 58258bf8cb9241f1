// Reading a container's values through the tree.
#include <absl/cleanup/cleanup.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <algorithm>

#include "cgroup/members.h"
#include "cgroup/tree.h"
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

}  // namespace

// Its own, or those of the nearest ancestor that has any.
absl::StatusOr<CpuList> CgroupTree::ReadEffectiveCpus(Cgroup& cgroup) {
  for (Cgroup* level = &cgroup; level != nullptr; level = level->parent) {
    const auto& own = level->ReadCpuset(hierarchies_, pass_);
    if (!own.ok()) return own;
    if (CpuList usable = own->Intersect(online_); !usable.empty()) return usable;
  }
  return online_;
}

std::optional<Limits> CgroupTree::ReadLimits(Cgroup& cgroup, int own_levels, std::vector<Problem>& problems) {
  Limits limits;
  limits.cgroup = version();
  limits.own_levels = own_levels;
  limits.online_cpus = online_.size();
  limits.share = cgroup.ReadLevel(hierarchies_, pass_).share;
  for (Cgroup* level = &cgroup; level != nullptr; level = level->parent) {
    WatchCpuset(*level);
    const Cgroup::Level& values = level->ReadLevel(hierarchies_, pass_);
    if (values.problem) {
      AddProblem(problems, *values.problem);
      return std::nullopt;
    }
    limits.quotas.push_back(values.quota);
  }
  const auto cpus = ReadEffectiveCpus(cgroup);
  if (!cpus.ok()) {
    AddProblem(problems, ProblemFrom(cpus.status(), "its cpuset"));
    return std::nullopt;
  }
  limits.cpuset = cpus->ToString();
  limits.cpuset_cpus = cpus->size();
  return limits;
}

std::optional<int> CgroupTree::AllowedCpus(int pid) const {
  return is_cgroupfs_ ? CountAllowedCpus(pid) : std::nullopt;
}

bool CgroupTree::HasLimits(Cgroup& cgroup, const Limits& limits, std::optional<int> allowed_cpus) {
  Cgroup* level = &cgroup;
  for (const std::optional<Quota>& quota : limits.quotas) {
    if (!level->HasQuota(hierarchies_, pass_, quota)) return false;
    // v1 refuses an ancestor a quota that is smaller than this one.
    if (quota && version() == CgroupVersion::kV1) break;
    level = level->parent;
  }
  // No process may run outside its cpuset.
  if (allowed_cpus == limits.online_cpus && limits.cpuset_cpus == limits.online_cpus) return true;
  const auto cpus = ReadEffectiveCpus(cgroup);
  return cpus.ok() && cpus->ToString() == limits.cpuset;
}

std::optional<Glimpse> CgroupTree::Glance(const ContainerCgroup& last) {
  Cgroup& cgroup = *containers_.at(last.path);
  Cgroup* occupied = cgroup.plain ? InnermostOf(cgroup, *last.limits) : nullptr;
  if (occupied == nullptr) return std::nullopt;
  // The mask also tells when the process has ended, or has been pinned or moved to another cpuset.
  const auto allowed_cpus = AllowedCpus(last.groups[0].pids[0]);
  if (allowed_cpus != cgroup.allowed_cpus) {
    cgroup.pids_in_twins.clear();
    return std::nullopt;
  }
  const bool was_keeping = std::exchange(pool_.keeping, true);
  const absl::Cleanup restore = [&] { pool_.keeping = was_keeping; };
  if (!HasLimits(*occupied, *last.limits, allowed_cpus)) return std::nullopt;

  Counters counters = last.counters;
  // Without a quota there are no periods.
  if (hierarchies_.cpuacct && !last.limits->ContainerQuota()) {
    counters.usage_seconds = cgroup.ReadCpuacctUsage(hierarchies_);
  } else {
    counters = cgroup.ReadCounters(hierarchies_);
    if (occupied != &cgroup) TakeLargerThrottling(occupied->ReadThrottling(hierarchies_), counters);
  }
  return Glimpse{counters, cgroup.Log().Take(cgroup.watch && watcher_.complete())};
}

std::optional<Pulse> CgroupTree::TakePulse(const ContainerCgroup& last) {
  Cgroup& cgroup = *containers_.at(last.path);
  if (!cgroup.plain || !watcher_.complete()) return std::nullopt;
  const auto usage =
      hierarchies_.cpuacct ? cgroup.ReadCpuacctUsage(hierarchies_) : cgroup.ReadCounters(hierarchies_).usage_seconds;
  return usage ? std::optional(Pulse{*usage, cgroup.Log().has_write(), cgroup.WritesAbove()}) : std::nullopt;
}

bool CgroupTree::HasSameProcesses(const ContainerCgroup& last) {
  Cgroup& cgroup = *containers_.at(last.path);
  const auto list = InnermostOf(cgroup, *last.limits)->ReadPids(hierarchies_);
  return list.ok() && list->pids == last.groups[0].pids && list->hidden == last.hidden_processes;
}

Places CgroupTree::PlacesOf(int pid, Cgroup& cgroup) {
  constexpr size_t kMaxBytes = 256 << 10;
  std::vector<int>& known = cgroup.pids_in_twins;
  if (std::find(known.begin(), known.end(), pid) != known.end()) return {};
  const auto read = [&](int id) {
    return root_dir_.Read(absl::StrCat("proc/", id, "/cgroup"), kMaxBytes).value_or("");
  };
  std::string cgroups = read(pid);
  // v1 shows a main thread that has ended in the root of each hierarchy.
  if (FindCgroupLine(cgroups, "cpu") == "/") cgroups = read(LiveThreadOf(root_dir_, pid));
  Places places = ParsePlaces(cgroups, cgroup.path);
  if (places == Places()) known.push_back(pid);
  return places;
}

// Adds one group for each cpuset that the processes of `group` are in. `first` gets the places of the container's
// first.
void CgroupTree::SplitByCpuset(Cgroup& cgroup, ProcessGroup group, ContainerCgroup& container, Places& first) {
  constexpr size_t kMaxPlaced = 16;  // The rest go with the last of these.
  // A move raises an event only in the cgroup that is entered.
  constexpr uint64_t kRescansBetweenChecks = 6;
  if (pass_ == rescan_pass_ && rescans_ - cgroup.twins_checked_at >= kRescansBetweenChecks) {
    cgroup.pids_in_twins.clear();
    cgroup.twins_checked_at = rescans_;
  }
  std::erase_if(cgroup.pids_in_twins,
                [&](int pid) { return !std::binary_search(group.pids.begin(), group.pids.end(), pid); });

  std::vector<std::optional<std::string>> cpusets;  // Of the groups that this call adds.
  const size_t base = container.groups.size();
  size_t index = 0;
  for (size_t i = 0; i < group.pids.size(); ++i) {
    if (i < kMaxPlaced) {
      const Places places = PlacesOf(group.pids[i], cgroup);
      if (container.groups.empty()) first = places;
      index = std::find(cpusets.begin(), cpusets.end(), places.cpuset) - cpusets.begin();
      if (index == cpusets.size()) {
        cpusets.push_back(places.cpuset);
        container.groups.push_back({group.limits});
        if (places.cpuset) MoveToCpuset(*places.cpuset, container.groups.back().limits);
      }
    }
    container.groups[base + index].pids.push_back(group.pids[i]);
  }
}

void CgroupTree::MoveToCpuset(const std::string& path, Limits& limits) const {
  const CpuList cpus = ReadCpusetAt(hierarchies_, path).value_or(CpuList()).Intersect(online_);
  if (cpus.empty()) return;
  limits.cpuset = cpus.ToString();
  limits.cpuset_cpus = cpus.size();
}

void CgroupTree::ReadGroups(Cgroup& cgroup, int own_levels, ContainerCgroup& container, Places& first) {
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
    ProcessGroup group{limits.value_or(Limits()), std::move(list->pids)};
    if (version() == CgroupVersion::kV1) {
      SplitByCpuset(cgroup, std::move(group), container, first);
    } else {
      container.groups.push_back(std::move(group));
    }
  }
  for (const auto& [name, child] : cgroup.children) {
    if (!child->container && !kubelet_cgroups_.contains(child.get()))
      ReadGroups(*child, own_levels + 1, container, first);
  }
}

ContainerCgroup CgroupTree::Read(const std::string& path) {
  Cgroup& cgroup = *containers_.at(path);
  ContainerCgroup container;
  container.path = path;
  container.inode = is_cgroupfs_ ? cgroup.inode : 0;
  container.name = *cgroup.container;
  container.nested = cgroup.outermost_container != nullptr && cgroup.outermost_container != &cgroup;
  if (!container.name.platform.is_unit()) {
    const bool below_pod = cgroup.parent != nullptr && cgroup.parent->pod;
    container.pod = below_pod && !cgroup.pod ? cgroup.parent->pod : cgroup.pod;
    if (below_pod) container.pod_share = cgroup.parent->ReadLevel(hierarchies_, pass_).share;
  }
  container.limits = ReadLimits(cgroup, 1, container.problems);
  container.can_have_quota = false;
  for (Cgroup* level = &cgroup; level != nullptr && !container.can_have_quota; level = level->parent)
    container.can_have_quota = level->ReadLevel(hierarchies_, pass_).has_quota_file;
  container.counters = cgroup.ReadCounters(hierarchies_);
  Places first;
  ReadGroups(cgroup, 1, container, first);
  container.activity = cgroup.Log().Take(cgroup.watch && watcher_.complete());

  if (first.cpuset && container.limits && container.groups[0].limits.own_levels == 1)
    container.limits = container.groups[0].limits;
  if (first.cpuacct && !absl::StartsWith(*first.cpuacct + "/", path + "/"))
    container.counters.usage_seconds = ReadUsageAt(hierarchies_, *first.cpuacct, container.Pids());
  const auto inner = cgroup.children.find(kCrunChild);
  if (inner != cgroup.children.end())
    TakeLargerThrottling(inner->second->ReadThrottling(hierarchies_), container.counters);
  if (container.limits && cgroup.children.size() == 1 && inner != cgroup.children.end() &&
      container.groups.size() == 1 && container.groups[0].limits.own_levels == 2) {
    const auto outer_share = container.limits->share;
    container.limits = container.groups[0].limits;
    if (!container.limits->share) container.limits->share = outer_share;
  }
  if (cgroup.inner_cgroups_cut) {
    AddProblem(container.problems,
               {"too_many", absl::StrCat("only ", kMaxInnerCgroups, " of its sub-cgroups are read, to a depth of ",
                                         kMaxCgroupDepth)});
  }
  // A slice's counter has the time of all the units in it.
  const auto is_apart = [](const auto& child) { return child.second->container.has_value(); };
  if (container.name.platform.kind == Platform::Kind::kCgroup &&
      std::any_of(cgroup.children.begin(), cgroup.children.end(), is_apart))
    container.counters.usage_seconds.reset();
  cgroup.plain = container.limits && container.problems.empty() && container.groups.size() == 1 && first == Places();
  if (cgroup.plain) cgroup.allowed_cpus = AllowedCpus(container.groups[0].pids[0]);
  if (options_.focus) NarrowToFamily(root_dir_, *options_.focus, container);
  return container;
}

LoadSample CgroupTree::ReadLoad(const ContainerCgroup& container, const std::optional<LoadSample>& last) {
  Cgroup& own = *containers_.at(container.path);
  const auto child = own.children.find(kCrunChild);
  Cgroup* inner = child == own.children.end() ? nullptr : child->second.get();
  const auto quota_of = [&](Cgroup& cgroup) { return cgroup.LevelSince(hierarchies_, heard_since_pass_, pass_).quota; };
  LoadSample sample{.usage_seconds = container.counters.usage_seconds};
  sample.AddLevel(0, inner == nullptr ? container.counters : own.ReadThrottling(hierarchies_), quota_of(own));
  if (inner != nullptr && quota_of(*inner)) sample.AddLevel(-1, inner->ReadThrottling(hierarchies_), quota_of(*inner));

  // A cgroup's cpu.stat.local leaves out what its children's quotas do.
  const auto read_local = [&] {
    return std::max(own.ReadLocalThrottling(hierarchies_),
                    inner == nullptr ? std::nullopt : inner->ReadLocalThrottling(hierarchies_));
  };
  sample.local_seconds = last ? last->local_seconds : read_local();
  int level = 1;
  for (Cgroup* above = own.parent; above != nullptr; above = above->parent, ++level) {
    if (!quota_of(*above)) continue;
    Counters counters = above->ReadThrottling(hierarchies_);
    if (!sample.local_seconds && hierarchies_.cpuacct)
      counters.usage_seconds = above->ReadCpuacctUsage(hierarchies_, ControlFile::Kind::kRareValue);
    sample.AddLevel(level, counters, quota_of(*above));
  }
  // The local time grows only with the time of some level.
  if (last && (hides_parents_ || !HaveSameThrottledTime(*last, sample))) sample.local_seconds = read_local();
  return sample;
}

KubeletShares CgroupTree::ReadKubeletShares() {
  KubeletShares shares;
  if (version() != CgroupVersion::kV1) return shares;
  int kubelets = 0;
  for (Cgroup* cgroup : kubelet_cgroups_) {
    const auto share = cgroup->LevelSince(hierarchies_, heard_since_pass_, pass_).share;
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
