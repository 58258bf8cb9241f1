#pragma once

#include <memory>
#include <set>
#include <string>
#include <unordered_map>

#include "cgroup/cgroup.h"
#include "cgroup/watcher.h"

namespace cpulens {

// Inside one container. A kind node with 110 pods has about 600 cgroups, 7 deep.
inline constexpr int kMaxInnerCgroups = 2048;
inline constexpr int kMaxCgroupDepth = 32;

// The node's cgroups as a tree in memory, kept current by rescans and by events. cgroup/read.h reads their values.
class CgroupTree {
 public:
  struct Options {
    std::string below;            // Only this subtree is walked.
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

  // Returns whether events have reported every write since the last rescan, and the node's CPUs are the same.
  bool BeginRescan();

  // Walks the whole tree. Only new containers are touched, although any may have changed.
  Changes Sweep();

  // Follows the events that are this tree's.
  Changes Apply(const std::vector<Watcher::Event>& events);
  void NoteLostEvents();

  // BeginRescan and Apply begin a pass too.
  void BeginPass();

  // REQUIRES: `path` was reported as touched, and not since as removed.
  Cgroup& ContainerAt(const std::string& path) { return *containers_.at(path); }

  // Whether a cgroup has this path, be it outside the subtree or no container.
  bool Exists(const std::string& path) const { return path.empty() || hierarchies_.cpu.Subdir(path).ok(); }

  // On v1, also watches the cgroup's directory in the cpuset hierarchy.
  void WatchCpuset(Cgroup& cgroup);

  // Reads the cgroup's files only if a write to them may have been missed or has been reported. That saves 27% of the
  // agent's CPU time at rest.
  const Cgroup::Level& ReadLevelIfStale(Cgroup& cgroup) const {
    return cgroup.ReadLevelUnlessReadSince(watched_since_pass_);
  }

  KubeletShares ReadKubeletShares();

  bool shows_only_a_part() const { return hides_parents_; }
  CgroupVersion version() const { return files_.hierarchies.version; }
  const KernelGaps& gaps() const { return files_.hierarchies.gaps; }
  const CpuList& online() const { return online_; }
  const Dir& root_dir() const { return root_dir_; }
  const Options& options() const { return options_; }
  CgroupFiles& files() { return files_; }
  bool is_cgroupfs() const { return files_.pool.on_cgroupfs; }
  bool is_fully_watched() const { return watcher_.complete(); }
  bool IsKubelets(Cgroup& cgroup) const { return kubelet_cgroups_.contains(&cgroup); }

 private:
  CgroupTree(const Dir& root, Hierarchies hierarchies, CpuList online, const Options& options, Watcher& watcher);

  void Walk(Cgroup& cgroup, std::optional<size_t> links, Changes& changes);
  void SyncChild(Cgroup& parent, const std::string& name, Changes& changes);
  Cgroup& AddChild(Cgroup& parent, const std::string& name);
  void NameTheTop();
  void ApplyFileEvent(Cgroup& cgroup, const Watcher::Event& event, Changes& changes);
  bool NoteContent(const Cgroup& cgroup, const Watcher::Event& event);
  void RemoveChild(Cgroup& parent, const std::string& name, Changes& changes);
  void Forget(Cgroup& cgroup, Changes& changes);
  void Unwatch(Cgroup& cgroup);

  const Dir& root_dir_;
  const Options options_;
  CgroupFiles files_;  // Before `root_`, whose files return their descriptors to its pool.
  const Hierarchies& hierarchies_ = files_.hierarchies;
  const bool hides_parents_ = ShowsOnlyAPart(hierarchies_);
  CpuList online_;
  Watcher& watcher_;
  Cgroup root_;
  Cgroup* top_ = &root_;                                      // Where walks begin.
  std::unordered_map<std::string_view, Cgroup*> containers_;  // By their own paths.
  std::set<Cgroup*> kubelet_cgroups_;                         // kubepods and its pods, outside any container.
  std::unordered_map<int, Cgroup*> watched_;
  std::map<int, std::map<std::string, std::string>> written_above_;  // By watch and file, as after its last event.
  uint64_t watched_since_pass_ = 1;                                  // Events have reported every write since then.
  bool lost_events_ = false;
  bool swept_ = false;
};

}  // namespace cpulens
