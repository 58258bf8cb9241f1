#include "cgroup/tree.h"

#include <absl/algorithm/container.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "cgroup/names.h"
#include "host/status_macros.h"

namespace cpulens {
namespace {

constexpr size_t kMaxDirectoryEntries = 200'000;

std::optional<struct stat> StatDirectory(const Dir& hierarchy, const std::string& path) {
  const char* relative = path.empty() ? "." : &path[1];
  struct stat info {};
  if (::fstatat(hierarchy.fd(), relative, &info, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISDIR(info.st_mode))
    return std::nullopt;
  return info;
}

int DepthOf(const Cgroup& cgroup) { return static_cast<int>(absl::c_count(cgroup.path, '/')); }

bool BelongsToKubelet(const Cgroup& cgroup) {
  return cgroup.pod || IsKubepods(cgroup.path) || (cgroup.parent != nullptr && BelongsToKubelet(*cgroup.parent));
}

bool AffectsLimits(string_view file) {
  return absl::StartsWith(file, "cpu.cfs_") || absl::StartsWith(file, "cpuset.cpus") || file == "cpu.max" ||
         file == "cpuset.effective_cpus";
}

bool IsShare(string_view file) {
  return file == "cpu.shares" || absl::StartsWith(file, "cpu.weight") || file == "cpu.idle";
}

bool IsMemberList(string_view file) { return file == "cgroup.procs" || file == "tasks"; }

template <typename Visit>
void ForContainersAtOrBelow(Cgroup& cgroup, const Visit& visit) {
  if (cgroup.container) visit(cgroup);
  for (const auto& [name, child] : cgroup.children) ForContainersAtOrBelow(*child, visit);
}

void TouchBelow(Cgroup& cgroup, CgroupTree::Changes& changes) {
  // The walk is nearly in the order of paths.
  ForContainersAtOrBelow(cgroup, [&](Cgroup& below) { changes.touched.insert(changes.touched.end(), below.path); });
}

// Null outside a container.
ActivityLog* TouchOwner(Cgroup& cgroup, CgroupTree::Changes& changes) {
  Cgroup* owner = &cgroup;
  while (owner != nullptr && !owner->container) owner = owner->parent;
  if (owner == nullptr) return nullptr;
  changes.touched.insert(owner->path);
  return &owner->SyncLog();
}

void NoteUnknownActivity(ActivityLog* log) {
  if (log == nullptr) return;
  log->NotePossibleEntry();
  log->NoteWrite();
}

}  // namespace

CgroupTree::CgroupTree(const Dir& root, Hierarchies hierarchies, CpuList online, const Options& options,
                       Watcher& watcher)
    : root_dir_(root),
      options_(options),
      files_{std::move(hierarchies)},
      online_(std::move(online)),
      watcher_(watcher),
      root_(nullptr, "", files_) {
  files_.pool.on_cgroupfs = hierarchies_.cpu.filesystem() == Filesystem::kCgroup;
  // An ordinary file can be replaced under an open descriptor.
  if (is_cgroupfs()) files_.pool.spare_descriptors = options.kept_descriptors;
  for (const string_view name : absl::StrSplit(options.below, '/', absl::SkipEmpty())) {
    top_ = &AddChild(*top_, std::string(name));
  }
  NameTheTop();
}

void CgroupTree::NameTheTop() {
  // The slices above the cgroup root are left out.
  for (Cgroup* above = top_->parent; above != nullptr; above = above->parent) {
    if (above->container && above->container->platform.is_unit() && ParseUnitName(top_->path)) {
      above->container.reset();
      containers_.erase(above->path);
    }
  }
  if (const auto& path = options_.top_container) {
    root_.container = ParseContainerName(*path).value_or(ContainerName());
    root_.pod = ParsePodName(DirName(*path));
  } else if (options_.focus && top_ == &root_) {
    root_.container = ParseUnitName("");
  }
  if (root_.container) containers_[root_.path] = &root_;
}

absl::StatusOr<std::unique_ptr<CgroupTree>> CgroupTree::Open(const Dir& root, Hierarchies hierarchies,
                                                             const Options& options, Watcher& watcher) {
  ASSIGN_OR_RETURN(auto online, ReadOnlineCpus(root));
  if (absl::StrContains(absl::StrCat("/", options.below, "/"), "/../") || !hierarchies.cpu.Subdir(options.below).ok()) {
    return absl::NotFoundError(
        absl::StrCat("--cgroup-root: no cgroup ", options.below, " in ", hierarchies.cpu.path()));
  }
  return std::unique_ptr<CgroupTree>(new CgroupTree(root, std::move(hierarchies), std::move(online), options, watcher));
}

void CgroupTree::BeginPass() {
  ++files_.pass;
  files_.pool.keeping = false;
}

bool CgroupTree::BeginRescan() {
  BeginPass();
  files_.pool.keeping = !watcher_.complete();  // Every rescan then reads all.
  const bool saw_every_write = !std::exchange(lost_events_, false) && swept_ && watcher_.complete();
  if (!saw_every_write) watched_since_pass_ = files_.pass;
  const CpuList before = std::exchange(online_, ReadOnlineCpus(root_dir_).value_or(online_));
  return saw_every_write && online_ == before;
}

CgroupTree::Changes CgroupTree::Sweep() {
  watcher_.ResetRefusals();
  Changes changes;
  // The cgroup given as --cgroup-root can be made anew, and nothing watches its parent.
  const auto top = StatDirectory(hierarchies_.cpu, top_->path);
  if (top && std::exchange(top_->inode, top->st_ino) != top->st_ino) Unwatch(*top_);
  Walk(*top_, std::nullopt, changes);
  // The cgroup root can itself be a container, or lie in one.
  if (!std::exchange(swept_, true)) TouchBelow(root_, changes);
  return changes;
}

CgroupTree::Changes CgroupTree::Apply(const std::vector<Watcher::Event>& events) {
  BeginPass();
  Changes changes;
  for (const Watcher::Event& event : events) {
    const auto found = watched_.find(event.watch);
    if (found == watched_.end()) continue;
    Cgroup& cgroup = *found->second;
    if (event.directory && event.watch == cgroup.watch) {
      SyncChild(cgroup, event.name, changes);
      NoteUnknownActivity(TouchOwner(cgroup, changes));
    } else if (event.directory) {
      // On v1 a cgroup's cpuset directory can come after its cpu directory, and be written to before it is watched.
      const auto child = cgroup.children.find(event.name);
      if (child == cgroup.children.end()) continue;
      TouchBelow(*child->second, changes);
      ForContainersAtOrBelow(*child->second, [](Cgroup& below) { NoteUnknownActivity(&below.SyncLog()); });
    } else {
      ApplyFileEvent(cgroup, event, changes);
    }
  }
  return changes;
}

// For each new container, runc and systemd write to all of its ancestors what they already hold. So this remembers
// what the event's file holds, and returns whether that is known to be the same as before. It saves 62% of the agent's
// CPU time while pods come and go.
bool CgroupTree::NoteContent(const Cgroup& cgroup, const Watcher::Event& event) {
  if (cgroup.pod || cgroup.InWorkload()) return false;
  const Dir& hierarchy = event.watch == cgroup.watch ? hierarchies_.cpu : *hierarchies_.cpuset;
  ControlFile file(files_.pool);
  const auto content = file.Read(hierarchy, cgroup.path, event.name, ControlFile::Kind::kRareValue);
  if (!content.ok()) return false;
  const auto [last, is_first] = written_above_[event.watch].try_emplace(event.name);
  return std::exchange(last->second, std::string(*content)) == *content && !is_first;
}

void CgroupTree::ApplyFileEvent(Cgroup& cgroup, const Watcher::Event& event, Changes& changes) {
  const string_view file = event.name;
  // Where this one has an effect, the values show it.
  const bool delegation = file == "cgroup.subtree_control";
  if (IsShare(file)) cgroup.NoteWrite();
  if (AffectsLimits(file)) ++cgroup.limit_writes;
  const bool reaches_below = delegation || AffectsLimits(file) || (cgroup.pod && IsShare(file));
  const bool unchanged = reaches_below && NoteContent(cgroup, event);
  if (reaches_below && !unchanged) TouchBelow(cgroup, changes);
  const bool write = AffectsLimits(file) || IsShare(file);
  if (!write && !delegation && !IsMemberList(file) && file != "cgroup.events") return;
  ActivityLog* log = TouchOwner(cgroup, changes);
  if (log == nullptr || delegation) return;
  if (write) return log->NoteWrite();
  log->NotePossibleEntry();
  if (!IsMemberList(file)) return;
  // A move between sub-cgroups is a change of limits to the one that moves.
  if (!cgroup.container) return log->NoteWrite();
  if (event.watch == cgroup.watch) log->NoteEntry();
}

void CgroupTree::NoteLostEvents() {
  lost_events_ = true;
  written_above_.clear();
  for (const auto& [path, cgroup] : containers_) NoteUnknownActivity(&cgroup->SyncLog());
}

void CgroupTree::SyncChild(Cgroup& parent, const std::string& name, Changes& changes) {
  const auto known = parent.children.find(name);
  Cgroup* child = known == parent.children.end() ? nullptr : known->second.get();
  const auto info = StatDirectory(hierarchies_.cpu, absl::StrCat(parent.path, "/", name));
  if (child != nullptr && (!info || info->st_ino != child->inode)) {
    RemoveChild(parent, name, changes);
    child = nullptr;
  }
  if (!info) return;
  if (child == nullptr) {
    Cgroup* outermost = parent.outermost_container;
    if (DepthOf(parent) >= kMaxCgroupDepth || (outermost != nullptr && outermost->inner_cgroups >= kMaxInnerCgroups)) {
      if (outermost != nullptr) outermost->inner_cgroups_cut = true;
      return;
    }
    child = &AddChild(parent, name);
    child->inode = info->st_ino;
    if (child->container) changes.touched.insert(child->path);
  }
  Walk(*child, info->st_nlink, changes);
}

// `links` is the directory's link count, if the caller has just read it.
void CgroupTree::Walk(Cgroup& cgroup, std::optional<size_t> links, Changes& changes) {
  // Watch first, then list, so that nothing falls between the two.
  if (!cgroup.watch) {
    cgroup.watch = watcher_.Add(hierarchies_.cpu, cgroup.path);
    if (cgroup.watch) {
      watched_[*cgroup.watch] = &cgroup;
      links.reset();
    }
  }
  cgroup.inner_cgroups_cut = false;
  for (auto child = cgroup.children.begin(); child != cgroup.children.end();) {
    const std::string name = (child++)->first;  // A copy, since the child may be removed.
    SyncChild(cgroup, name, changes);
  }

  // cgroupfs counts subdirectories in the link count. Not listing them saves a tenth of the CPU time at rest.
  if (const auto info = is_cgroupfs() && !links ? StatDirectory(hierarchies_.cpu, cgroup.path) : std::nullopt) {
    links = info->st_nlink;
  }
  if (is_cgroupfs() && links == cgroup.children.size() + 2) return;
  const auto entries = hierarchies_.cpu.List(cgroup.path, kMaxDirectoryEntries);
  if (absl::IsResourceExhausted(entries.status()) && cgroup.outermost_container != nullptr) {
    cgroup.outermost_container->inner_cgroups_cut = true;
  }
  if (!entries.ok()) return;
  for (const DirEntry& entry : *entries) {
    if (entry.is_directory && !cgroup.children.contains(entry.name)) SyncChild(cgroup, entry.name, changes);
  }
}

Cgroup& CgroupTree::AddChild(Cgroup& parent, const std::string& name) {
  auto& child = parent.children[name] = std::make_unique<Cgroup>(&parent, absl::StrCat(parent.path, "/", name), files_);
  child->outermost_container = parent.outermost_container;
  child->pod = ParsePodName(child->path);
  child->container = ParseContainerName(child->path);
  if (Cgroup* outermost = child->outermost_container) {
    ++outermost->inner_cgroups;
    // systemd inside a container repeats the container's own path.
    if (child->container && child->container->id == outermost->container->id) child->container.reset();
  } else if (child->container) {
    child->outermost_container = child.get();
  } else if (child->pod || IsKubepods(child->path)) {
    kubelet_cgroups_.insert(child.get());
  }
  if (options_.units && child->outermost_container == nullptr && (options_.focus || !BelongsToKubelet(*child)))
    child->container = ParseUnitName(child->path);
  if (child->container) containers_[child->path] = child.get();
  return *child;
}

void CgroupTree::RemoveChild(Cgroup& parent, const std::string& name, Changes& changes) {
  Forget(*parent.children.at(name), changes);
  parent.children.erase(name);
}

void CgroupTree::Forget(Cgroup& cgroup, Changes& changes) {
  for (const auto& [name, child] : cgroup.children) Forget(*child, changes);
  Unwatch(cgroup);
  if (cgroup.parent->outermost_container != nullptr) --cgroup.outermost_container->inner_cgroups;
  kubelet_cgroups_.erase(&cgroup);
  if (cgroup.container) {
    containers_.erase(cgroup.path);
    changes.touched.erase(cgroup.path);
    changes.removed.insert(cgroup.path);
  }
}

void CgroupTree::Unwatch(Cgroup& cgroup) {
  for (auto* watch : {&cgroup.watch, &cgroup.cpuset_watch}) {
    if (!*watch) continue;
    watcher_.Remove(**watch);
    watched_.erase(**watch);
    written_above_.erase(**watch);
    watch->reset();
  }
}

void CgroupTree::WatchCpuset(Cgroup& cgroup) {
  if (!hierarchies_.cpuset || cgroup.cpuset_watch || !cgroup.watch) return;
  cgroup.cpuset_watch = watcher_.Add(*hierarchies_.cpuset, cgroup.path);
  if (cgroup.cpuset_watch) watched_[*cgroup.cpuset_watch] = &cgroup;
}

KubeletShares CgroupTree::ReadKubeletShares() {
  KubeletShares shares;
  if (version() != CgroupVersion::kV1) return shares;
  int kubelets = 0;
  for (Cgroup* cgroup : kubelet_cgroups_) {
    const auto share = ReadLevelIfStale(*cgroup).share;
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
