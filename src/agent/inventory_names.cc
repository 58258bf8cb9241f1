// Which pod each container belongs to, and what it is called.
#include <algorithm>

#include "agent/inventory.h"
#include "kube/manifest.h"

namespace cpulens {

// A pod's containers are neighbours in the order of paths.
std::vector<uint64_t> Inventory::SiblingsOf(const std::string& path) const {
  const std::string pod_path = path.substr(0, path.find_last_of("/:") + 1);
  std::vector<uint64_t> keys;
  for (auto other = containers_.lower_bound(pod_path); other != containers_.end() && other->first.starts_with(pod_path);
       ++other) {
    if (other->first != path) keys.push_back(other->second.key());
  }
  return keys;
}

// Whether no other container of its pod runs anything but the pause program.
bool Inventory::IsOnlyWorkload(const Evidence& evidence) const {
  for (const uint64_t key : SiblingsOf(evidence.cgroup.path)) {
    const Evidence& sibling = by_key_.at(key)->evidence();
    if (sibling.has_processes() && !sibling.is_pause()) return false;
  }
  return evidence.process_facts && !evidence.is_pause() && !evidence.read_as(ProcessFacts::Kind::kStarting);
}

void Inventory::Name(WatchedContainer& container) {
  const Evidence& evidence = container.evidence();
  const Pod* pod = pods_.Find(evidence.cgroup);
  if (pod == nullptr && links_.FindById(evidence.cgroup.name.id) == nullptr && NameByStarter(container)) return;
  container.SetStarter(std::nullopt);
  // A name that is certain outlives its link.
  if (!evidence.named) {
    Naming naming = NameContainer(evidence.cgroup, links_, pod, evidence.process_facts.get(),
                                  [&] { return IsOnlyWorkload(evidence); });
    container.SetIdentity(std::move(naming.identity), naming.certain);
  }
  SetMember(unnamed_, container.key(), !evidence.named && !evidence.is_pause() && !evidence.is_unit());
  SetMember(paused_, container.key(), evidence.is_pause());
  container.SetManifest(pod == nullptr ? Manifest()
                                       : ResolveManifest(*pods_.cluster(), *pod, evidence.identity.container,
                                                         container.quota_since() - booted_));
  Settle(container);
}

// Knowing the pause container can settle the name of its sibling.
void Inventory::NameSiblingsOfPause(const WatchedContainer& pause) {
  for (const uint64_t key : SiblingsOf(pause.cgroup().path)) {
    if (unnamed_.contains(key)) Name(*by_key_.at(key));
  }
  FollowStarters();
}

void Inventory::LinksChanged() {
  // A pause container comes before its pod has any link. And a workload that runs the pause program gets its own.
  for (const uint64_t key : paused_) {
    const Evidence& evidence = by_key_.at(key)->evidence();
    const bool awaits_pod = evidence.cgroup.pod && evidence.identity.pod.empty();
    if (awaits_pod || links_.FindById(evidence.cgroup.name.id) != nullptr) unnamed_.insert(key);
  }
  for (const uint64_t key : std::vector(unnamed_.begin(), unnamed_.end())) Name(*by_key_.at(key));
  FollowStarters();
}

void Inventory::SetCluster(std::shared_ptr<const Cluster> cluster) {
  snapshot_stale_ = true;
  if (cluster.get() == pods_.cluster()) return;
  pods_ = PodIndex(std::move(cluster));
  const Cluster* objects = pods_.cluster();
  if (options_.node_name.empty() && objects != nullptr && objects->nodes.size() == 1)
    node_name_ = objects->nodes.begin()->first;
  if (objects != nullptr) TakeBackListed(*objects);
  for (auto& [path, container] : containers_) {
    Name(container);
    // Files can hold a whole cluster; the pods that run here say which node this is.
    const Pod* pod = pods_.Find(container.cgroup());
    if (options_.node_name.empty() && pod != nullptr && !pod->node.empty()) node_name_ = pod->node;
  }
  FollowStarters();
}

// Its ancestors were read a moment ago. Later their pids could be other processes'.
void Inventory::FindStarter(const WatchedContainer& container) {
  const Evidence& evidence = container.evidence();
  if (!evidence.is_outside_pods() || evidence.cgroup.nested || !evidence.process_facts->provenance) return;
  if (!starters_.try_emplace(container.key()).second) return;
  TakeBackAncestors(evidence.process_facts->provenance->ancestors);
  for (const int ancestor : evidence.process_facts->provenance->ancestors) {
    for (const auto& [path, other] : containers_) {
      if (!other.cgroup().pod || other.evidence().LimitsOf(ancestor) == nullptr) continue;
      starters_[container.key()] = other.key();
      return;
    }
  }
}

// It has no spec of its own. Once its starter has ended, it stays as it was.
bool Inventory::NameByStarter(WatchedContainer& container) {
  const auto link = starters_.find(container.key());
  if (link == starters_.end() || !link->second || !container.evidence().is_outside_pods()) return false;
  const auto found = by_key_.find(*link->second);
  if (found == by_key_.end()) return true;
  const Evidence& starter = found->second->evidence();
  const ContainerName& name = container.cgroup().name;
  container.SetIdentity({starter.identity.pod_namespace, starter.identity.pod, name.label, name.id}, false);
  container.SetStarter(Starter{starter.identity.container, starter.cgroup.limits.value_or(Limits()).EffectiveQuota()});
  container.SetManifest({.workload = starter.manifest().workload,
                         .ignored = starter.manifest().ignored,
                         .ignored_kinds = starter.manifest().ignored_kinds});
  Settle(container);
  return true;
}

void Inventory::FollowStarters() {
  for (const auto& [key, starter] : starters_) NameByStarter(*by_key_.at(key));
}

}  // namespace cpulens
