#pragma once

#include <memory>
#include <set>
#include <string>
#include <unordered_map>

#include "cgroup/cgroup.h"
#include "cgroup/places.h"
#include "cgroup/watcher.h"
#include "model/load.h"

namespace cpulens {

// Inside one container. A kind node with 110 pods has about 600 cgroups, 7 deep.
inline constexpr int kMaxInnerCgroups = 2048;
inline constexpr int kMaxCgroupDepth = 32;

// The node's cgroups as a tree in memory, kept current by rescans and by events.
class CgroupTree {
 public:
  struct Options {
    std::string below;            // Look only under this path.
    size_t kept_descriptors = 0;  // How many files may stay open between reads.
    bool units = false;           // Every cgroup outside the containers and the kubelet's is a unit, or a part of one.
    std::optional<int> focus;     // The one process that is asked about. Needs `units`.
    // For a mount that shows one container's cgroup alone: that cgroup's own path, as far as it is known.
    std::optional<std::string> top_container;
  };

  // Containers by path.
  struct Changes {
    std::set<std::string> touched;  // New, or worth reading again.
    std::set<std::string> removed;  // Also in `touched` if a new cgroup has taken the path.
  };

  // `watcher` must outlive the tree.
  static absl::StatusOr<std::unique_ptr<CgroupTree>> Open(const Dir& root, Hierarchies hierarchies,
                                                          const Options& options, Watcher& watcher);
  CgroupTree(const CgroupTree&) = delete;
  CgroupTree& operator=(const CgroupTree&) = delete;
  ~CgroupTree() = default;

  // Says whether events have told of every write since the last rescan, and the node's CPUs are the same.
  bool BeginRescan();

  // Walks the whole tree. Only new containers are touched, although any may have changed.
  Changes Sweep();

  // Follows the events that are this tree's.
  Changes Apply(const std::vector<Watcher::Event>& events);
  void NoteLostEvents();

  // Reads one container. Ancestors are read once per pass; BeginRescan and Apply begin a new pass too.
  // REQUIRES: `path` was reported as touched and not since as removed.
  ContainerCgroup Read(const std::string& path);
  void BeginPass();

  // Reads only the counters, and the limits that a count can rest on. Nothing if those are not as in `last`, which is
  // what Read gave, or if only Read can tell.
  std::optional<Glimpse> Glance(const ContainerCgroup& last);

  // Reads only its CPU time. Nothing if that and the events do not tell enough.
  std::optional<Pulse> TakePulse(const ContainerCgroup& last);

  // Whether its processes are those of `last`. REQUIRES: Glance has just given something for it.
  bool HasSameProcesses(const ContainerCgroup& last);

  // Adds to what was read in this pass the throttling by quotas above and below. `last` is its reading before.
  LoadSample ReadLoad(const ContainerCgroup& container, const std::optional<LoadSample>& last);
  std::optional<double> ReadPressure(const std::string& path) {
    return containers_.at(path)->ReadPressure(hierarchies_);
  }

  // For a container that will not be read again soon: each kept descriptor holds a page of kernel memory.
  void CloseFiles(const std::string& path) { containers_.at(path)->CloseFiles(); }

  KubeletShares ReadKubeletShares();

  bool shows_only_a_part() const { return hides_parents_; }
  CgroupVersion version() const { return hierarchies_.version; }
  const KernelGaps& gaps() const { return hierarchies_.gaps; }
  const CpuList& online() const { return online_; }

 private:
  // An open directory of the cpu hierarchy, from which the paths below it are resolved.
  struct Anchor {
    int fd = -1;
    size_t path_size = 0;
    const char* Relative(const std::string& path) const { return path.size() > path_size ? &path[path_size + 1] : "."; }
  };

  CgroupTree(const Dir& root, Hierarchies hierarchies, CpuList online, const Options& options, Watcher& watcher);

  void Walk(Cgroup& cgroup, std::optional<size_t> links, Anchor anchor, Changes& changes);
  void SyncChild(Cgroup& parent, const std::string& name, Anchor anchor, Changes& changes);
  Cgroup& AddChild(Cgroup& parent, const std::string& name);
  void NameTheTop();
  void ApplyFileEvent(Cgroup& cgroup, const Watcher::Event& event, Changes& changes);
  bool IsRewrite(const Cgroup& cgroup, const Watcher::Event& event);
  void RemoveChild(Cgroup& parent, const std::string& name, Changes& changes);
  void Forget(Cgroup& cgroup, Changes& changes);
  void Unwatch(Cgroup& cgroup);
  void WatchCpuset(Cgroup& cgroup);
  absl::StatusOr<CpuList> ReadEffectiveCpus(Cgroup& cgroup);
  std::optional<int> AllowedCpus(int pid) const;
  bool HasLimits(Cgroup& cgroup, const Limits& limits, std::optional<int> allowed_cpus);
  std::optional<Limits> ReadLimits(Cgroup& cgroup, int own_levels, std::vector<Problem>& problems);
  void ReadGroups(Cgroup& cgroup, int own_levels, ContainerCgroup& container, Places& first);
  void MoveToCpuset(const std::string& path, Limits& limits) const;
  Places PlacesOf(int pid, Cgroup& cgroup);
  void SplitByCpuset(Cgroup& cgroup, ProcessGroup group, ContainerCgroup& container, Places& first);

  const Dir& root_dir_;
  const Options options_;
  Hierarchies hierarchies_;
  const Anchor whole_{hierarchies_.cpu.fd()};
  const bool hides_parents_ = ShowsOnlyAPart(hierarchies_);
  const bool is_cgroupfs_;
  CpuList online_;
  Watcher& watcher_;
  ControlFilePool pool_;  // Before `root_`, whose files return their descriptors to it.
  Cgroup root_;
  Cgroup* top_ = &root_;                                      // Where walks begin.
  std::unordered_map<std::string_view, Cgroup*> containers_;  // By their own paths.
  std::set<Cgroup*> kubelet_cgroups_;                         // kubepods and its pods, outside any container.
  std::unordered_map<int, Cgroup*> watched_;
  std::map<int, std::map<std::string, std::string>> written_above_;  // By watch and file, as after its last event.
  uint64_t pass_ = 1;
  uint64_t rescan_pass_ = 0;
  uint64_t earlier_rescan_pass_ = 0;
  uint64_t heard_since_pass_ = 1;  // Events have told of every write since then.
  bool lost_events_ = false;
  bool swept_ = false;
  uint64_t rescans_ = 0;
};

}  // namespace cpulens
