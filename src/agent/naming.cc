#include "agent/naming.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

namespace cpulens {

PodIndex::PodIndex(std::shared_ptr<const Cluster> cluster) : cluster_(std::move(cluster)) {
  if (!cluster_) return;
  for (const Pod& pod : cluster_->pods) {
    by_uid_or_container_id_[pod.uid] = &pod;
    for (const ContainerSpec& container : pod.containers) by_uid_or_container_id_[container.id] = &pod;
  }
  by_uid_or_container_id_.erase("");
}

const Pod* PodIndex::Find(const ContainerCgroup& cgroup) const {
  auto found = by_uid_or_container_id_.find(cgroup.name.id);
  if (found == by_uid_or_container_id_.end() && cgroup.pod) found = by_uid_or_container_id_.find(cgroup.pod->uid);
  return found == by_uid_or_container_id_.end() ? nullptr : found->second;
}

Naming NameContainer(const ContainerCgroup& cgroup, const LogLinks& links, const Pod* pod,
                     const ProcessFacts* process_facts, const std::function<bool()>& is_only_workload) {
  const std::string& id = cgroup.name.id;
  if (id.empty()) return {{"", "", cgroup.name.label, id}};
  if (const LogLink* link = links.FindById(id)) return {{link->pod_namespace, link->pod, link->container, id}, true};

  Naming naming{{"", "", cgroup.name.label, id}};
  Identity& identity = naming.identity;
  if (pod != nullptr) {
    identity.pod_namespace = pod->pod_namespace;
    identity.pod = pod->name;
    for (const ContainerSpec& container : pod->containers) {
      if (container.id == id) return {{pod->pod_namespace, pod->name, container.name, id}, true};
    }
  }
  std::vector<const LogLink*> fitting;
  const auto siblings = cgroup.pod ? links.FindByPod(cgroup.pod->uid) : std::map<std::string, const LogLink*>();
  for (const auto& [name, link] : siblings) {
    identity.pod_namespace = link->pod_namespace;
    identity.pod = link->pod;
    if (link->cut && absl::StartsWith(id, link->id)) fitting.push_back(link);
  }
  if (identity.pod.empty()) return naming;
  const bool sandbox =
      cgroup.name.virtual_machine || (process_facts != nullptr && process_facts->kind == ProcessFacts::Kind::kOpaque);
  if (process_facts != nullptr && !process_facts->container_name.empty()) {
    identity.container = process_facts->container_name;
  } else if (fitting.size() == 1 && (!fitting[0]->id.empty() || is_only_workload())) {
    identity.container = fitting[0]->container;
  } else if (sandbox && siblings.size() == 1) {
    identity.container = siblings.begin()->first;
  }
  return naming;
}

}  // namespace cpulens
