#include "agent/namer.h"

#include "kube/manifest.h"

namespace cpulens {
namespace {

// Whether no other container of its pod runs anything but the pause program.
bool IsOnlyWorkload(const WatchedContainer& container, ContainerTable& containers) {
  for (const WatchedContainer* sibling : containers.SiblingsOf(container)) {
    if (sibling->evidence().has_processes() && !sibling->evidence().is_pause()) return false;
  }
  const Evidence& evidence = container.evidence();
  return evidence.process_facts && !evidence.is_pause() && !evidence.read_as(ProcessFacts::Kind::kStarting);
}

// What a log link or the API says of the container with this id.
std::optional<Identity> IdentityById(const std::string& id, const LogLinks& links, const Pod* pod) {
  if (id.empty()) return std::nullopt;
  if (const LogLink* link = links.FindById(id)) return Identity{link->pod_namespace, link->pod, link->container, id};
  if (pod == nullptr) return std::nullopt;
  for (const ContainerSpec& container : pod->containers) {
    if (container.id == id) return Identity{pod->pod_namespace, pod->name, container.name, id};
  }
  return std::nullopt;
}

// For a container whose link is late or was cut short, or that has none.
Identity InferIdentity(const WatchedContainer& container, const LogLinks& links, const Pod* pod,
                       ContainerTable& containers) {
  const ContainerCgroup& cgroup = container.cgroup();
  Identity identity{"", "", cgroup.name.label, cgroup.name.id};
  if (identity.id.empty()) return identity;
  if (pod != nullptr) {
    identity.pod_namespace = pod->pod_namespace;
    identity.pod = pod->name;
  }
  std::vector<const LogLink*> fitting;
  const auto pod_links = cgroup.pod ? links.FindByPod(cgroup.pod->uid) : std::map<std::string, const LogLink*>();
  for (const auto& [name, link] : pod_links) {
    identity.pod_namespace = link->pod_namespace;
    identity.pod = link->pod;
    if (link->cut && absl::StartsWith(identity.id, link->id)) fitting.push_back(link);
  }
  if (identity.pod.empty()) return identity;
  const Evidence& evidence = container.evidence();
  const bool sandbox = cgroup.name.virtual_machine || evidence.read_as(ProcessFacts::Kind::kOpaque);
  if (evidence.process_facts && !evidence.process_facts->container_name.empty()) {
    identity.container = evidence.process_facts->container_name;
  } else if (fitting.size() == 1 && (!fitting[0]->id.empty() || IsOnlyWorkload(container, containers))) {
    identity.container = fitting[0]->container;
  } else if (sandbox && pod_links.size() == 1) {
    identity.container = pod_links.begin()->first;
  }
  return identity;
}

std::vector<size_t> PodHashesOf(const ContainerCgroup& cgroup) {
  const std::hash<std::string> hash;
  return {hash(cgroup.name.id), hash(cgroup.pod ? cgroup.pod->uid : cgroup.name.id)};
}

template <typename T>
void SetMembership(std::set<T>& set, T element, bool is_member) {
  if (is_member) {
    set.insert(std::move(element));
  } else {
    set.erase(element);
  }
}

}  // namespace

Namer::Namer(const std::string& node_name, Node& node, ContainerTable& containers, absl::Time booted)
    : node_(node),
      containers_(containers),
      booted_(booted),
      node_name_given_(!node_name.empty()),
      node_name_(node_name_given_ || node.from_inside ? node_name : node.hostname) {}

const Pod* Namer::FindPod(const ContainerCgroup& cgroup) const {
  const Pod* pod = objects_.Find(cgroup.name.id);
  return pod == nullptr && cgroup.pod ? objects_.Find(cgroup.pod->uid) : pod;
}

absl::Duration Namer::QuotaSince(const WatchedContainer& container) const {
  return container.tracker().timeline().quota_since() - booted_;
}

void Namer::Add(WatchedContainer& container) {
  for (const size_t hash : PodHashesOf(container.cgroup())) by_pod_.emplace(hash, container.key());
  Name(container);
}

void Namer::Name(WatchedContainer& container) {
  const Evidence& evidence = container.evidence();
  const std::string& id = evidence.cgroup.name.id;
  const Pod* pod = FindPod(evidence.cgroup);
  if (pod == nullptr && links_.FindById(id) == nullptr && NameByStarter(container)) return;
  container.SetStarter(std::nullopt);
  // A name that was found by id outlives its link.
  if (!evidence.named) {
    const std::optional<Identity> certain = IdentityById(id, links_, pod);
    container.SetIdentity(certain ? *certain : InferIdentity(container, links_, pod, containers_), certain.has_value());
  }

  // A pause container comes before its pod has any link.
  const bool awaits_link = !evidence.is_pause() || (evidence.cgroup.pod && !evidence.is_idle_pause());
  SetMembership(unnamed_, container.key(), !evidence.named && !evidence.is_unit() && awaits_link);
  SetMembership(pauses_, {id, container.key()}, evidence.is_pause());

  const bool needs_manifest = pod != nullptr && (!evidence.is_idle_pause() || starters_.contains(container.key()));
  const absl::Duration quota_since = QuotaSince(container);
  const bool is_in_api = pod != nullptr || (evidence.cgroup.pod && !evidence.cgroup.nested);
  SetMembership(unreported_, container.key(),
                is_in_api && !evidence.is_idle_pause() && cluster() != nullptr && cluster()->read_at < quota_since);
  container.SetManifest(needs_manifest ? ResolveManifest(*cluster(), *pod, evidence.identity.container, quota_since)
                                       : Manifest());
}

absl::Duration Namer::FirstUnreportedChange() const {
  absl::Duration first = absl::InfiniteDuration();
  for (const uint64_t key : unreported_) first = std::min(first, QuotaSince(*containers_.Find(key)));
  return first;
}

Manifest Namer::ManifestOfEnded(const std::string& pod_uid, const std::string& container) const {
  const Pod* pod = objects_.Find(pod_uid);
  return pod == nullptr ? Manifest() : ResolveManifest(*cluster(), *pod, container, -absl::InfiniteDuration());
}

void Namer::NameAfterProcessRead(WatchedContainer& container) {
  FindStarter(container);
  Name(container);
  if (!container.evidence().is_pause()) return;
  // Knowing which is the pause container can decide the name of its sibling.
  for (WatchedContainer* sibling : containers_.SiblingsOf(container)) {
    if (unnamed_.contains(sibling->key())) Name(*sibling);
  }
  NameAllByStarters();
}

void Namer::Remove(const WatchedContainer& container) {
  for (const size_t hash : PodHashesOf(container.cgroup())) by_pod_.erase({hash, container.key()});
  unreported_.erase(container.key());
  unnamed_.erase(container.key());
  pauses_.erase({container.cgroup().name.id, container.key()});
  starter_of_.erase(container.key());
  starters_.erase(container.key());
}

void Namer::SetCluster(std::shared_ptr<Cluster> cluster) {
  if (cluster == nullptr) return;
  if (!node_name_given_ && cluster->nodes.size() == 1) node_name_ = cluster->nodes.begin()->first;
  objects_.Reset(std::move(cluster));
  NameAll();
}

void Namer::UpdateCluster(ClusterUpdate update) {
  const auto touched = objects_.Apply(std::move(update));
  if (!touched) return NameAll();
  std::set<uint64_t> keys = unreported_;
  for (const std::string& uid_or_id : *touched) {
    const size_t hash = std::hash<std::string>()(uid_or_id);
    for (auto entry = by_pod_.lower_bound({hash, 0}); entry != by_pod_.end() && entry->first == hash; ++entry)
      keys.insert(entry->second);
  }
  for (const uint64_t key : keys) Name(*containers_.Find(key));
  NameAllByStarters();
}

void Namer::NameAll() {
  for (auto& [path, container] : containers_) {
    Name(container);
    // Files can hold a whole cluster; the pods that run here say which node this is.
    const Pod* pod = FindPod(container.cgroup());
    if (!node_name_given_ && pod != nullptr && !pod->node.empty()) node_name_ = pod->node;
  }
  NameAllByStarters();
}

bool Namer::WatchLinks() {
  // This succeeds only for a directory that is new or was made anew.
  const auto watch = node_.watcher.Add(node_.root, kLogLinkDirectory);
  if (!watch) return false;
  if (links_watch_) node_.watcher.Remove(*links_watch_);
  links_watch_ = watch;
  return true;
}

void Namer::ListLinks() {
  if (!links_.Rescan(node_.root)) return;
  links_changed_ = true;
  linked_ids_.emplace_back();  // The prefix of every id.
}

void Namer::HandleEvent(const Watcher::Event& event) {
  if (event.watch != links_watch_ || !links_.Update(node_.root, event.name)) return;
  links_changed_ = true;
  if (const LogLink* link = links_.FindByName(event.name)) linked_ids_.push_back(link->id);
}

void Namer::NameAfterLinks() {
  if (!std::exchange(links_changed_, false)) return;
  // A workload can run the pause program too, and only its link or the API tells.
  for (const std::string& prefix : std::exchange(linked_ids_, {})) {
    for (auto pause = pauses_.lower_bound({prefix, 0}); pause != pauses_.end() && pause->first.starts_with(prefix);
         ++pause) {
      if (links_.FindById(pause->first) != nullptr) unnamed_.insert(pause->second);
    }
  }
  for (const uint64_t key : std::vector(unnamed_.begin(), unnamed_.end())) Name(*containers_.Find(key));
  NameAllByStarters();
}

// Only right after its ancestors were first read. Later their pids could be other processes'.
void Namer::FindStarter(const WatchedContainer& container) {
  const Evidence& evidence = container.evidence();
  if (!evidence.is_outside_pods() || evidence.cgroup.nested || !evidence.process_facts->provenance) return;
  if (!starter_of_.try_emplace(container.key()).second) return;
  for (const int ancestor : evidence.process_facts->provenance->ancestors) {
    for (auto& [path, other] : containers_) {
      if (!other.cgroup().pod || other.evidence().LimitsOf(ancestor) == nullptr) continue;
      starter_of_[container.key()] = other.key();
      // In a pod that shares its pid namespace, the pause container adopts orphans. It then needs a manifest.
      starters_.insert(other.key());
      return Name(other);
    }
  }
}

// It has no spec of its own. Once its starter has ended, it stays as it was.
bool Namer::NameByStarter(WatchedContainer& container) {
  const auto entry = starter_of_.find(container.key());
  if (entry == starter_of_.end() || !entry->second || !container.evidence().is_outside_pods()) return false;
  const WatchedContainer* found = containers_.Find(*entry->second);
  if (found == nullptr) return true;
  const Evidence& starter = found->evidence();
  const ContainerName& name = container.cgroup().name;
  container.SetIdentity({starter.identity.pod_namespace, starter.identity.pod, name.label, name.id}, false);
  container.SetStarter(Starter{starter.identity.container, starter.cgroup.limits.value_or(Limits()).EffectiveQuota()});
  container.SetManifest({.workload = starter.manifest().workload,
                         .ignored = starter.manifest().ignored,
                         .ignored_kinds = starter.manifest().ignored_kinds});
  return true;
}

void Namer::NameAllByStarters() {
  for (const auto& [key, starter] : starter_of_) NameByStarter(*containers_.Find(key));
}

}  // namespace cpulens
