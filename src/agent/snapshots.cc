#include "agent/snapshots.h"

#include <absl/algorithm/container.h>

#include <algorithm>
#include <compare>
#include <tuple>

#include "agent/day.h"
#include "diagnosis/node_account.h"
#include "diagnosis/node_model.h"

namespace cpulens {
namespace {

auto NameOf(const WatchedContainer& container) {
  const Identity& identity = container.evidence().identity;
  return std::tie(identity.pod_namespace, identity.pod, identity.container);
}

// Of two containers with one name, the newer replaces the older; one that a tenant could have made never does.
auto ClaimOf(const WatchedContainer& container) {
  return std::tuple(!container.cgroup().nested, container.evidence().named, container.evidence().has_processes(),
                    container.evidence().process_facts ? container.evidence().process_facts->first_start_ticks : 0,
                    container.key());
}

// Under gVisor and Kata one sandbox process runs the whole pod, and the containers' own cgroups stay empty.
void MarkOpaquePods(ContainerTable& containers) {
  std::set<string_view> opaque;
  for (const auto& [path, container] : containers) {
    const ContainerCgroup& cgroup = container.cgroup();
    if (cgroup.pod && !cgroup.nested && (container.evidence().is_sandbox() || cgroup.name.virtual_machine))
      opaque.insert(cgroup.pod->uid);
  }
  for (auto& [path, container] : containers) {
    container.SetInOpaquePod(container.cgroup().pod && opaque.contains(container.cgroup().pod->uid));
  }
}

// In the order of their names, one for each name. REQUIRES: opaque pods are marked.
std::vector<WatchedContainer*> ListedContainers(ContainerTable& containers) {
  std::vector<WatchedContainer*> listed;
  for (auto& [path, container] : containers) {
    if (container.listed()) listed.push_back(&container);
  }
  absl::c_sort(listed, [](const WatchedContainer* a, const WatchedContainer* b) {
    const auto order = NameOf(*a) <=> NameOf(*b);
    return std::is_neq(order) ? std::is_lt(order) : ClaimOf(*a) > ClaimOf(*b);
  });
  listed.erase(
      std::unique(listed.begin(), listed.end(),
                  [](const WatchedContainer* a, const WatchedContainer* b) { return NameOf(*a) == NameOf(*b); }),
      listed.end());

  // A sandbox is shown only for a pod that has no container to show.
  std::set<string_view> pods_with_names;
  const auto is_bare_sandbox = [](const WatchedContainer* c) {
    return !c->evidence().named && c->cgroup().pod && (c->evidence().is_sandbox() || c->cgroup().name.virtual_machine);
  };
  if (absl::c_none_of(listed, is_bare_sandbox)) return listed;
  for (const WatchedContainer* container : listed) {
    if (container->evidence().named && container->cgroup().pod) pods_with_names.insert(container->cgroup().pod->uid);
  }
  std::erase_if(listed, [&](const WatchedContainer* c) {
    return is_bare_sandbox(c) && pods_with_names.contains(c->cgroup().pod->uid);
  });
  return listed;
}

NodeAccount ReadNodeAccount(Inventory& inventory) {
  CgroupTree& tree = *inventory.node.tree;
  NodeFacts facts{inventory.namer.node_name(), tree.version(), tree.online().size(), tree.ReadKubeletShares(),
                  inventory.namer.cluster()};
  facts.all_containers = inventory.node.sees_all_pods;
  for (const auto& [path, container] : inventory.containers) {
    const ContainerCgroup& cgroup = container.cgroup();
    const bool runs_here = cgroup.pod && !cgroup.nested && container.evidence().has_processes();
    if (runs_here && facts.cluster != nullptr && facts.cluster->from_files) facts.running_pods.insert(cgroup.pod->uid);
    // A pause container has no quota, and keeps every CPU or the shared pool, so it changes no sum.
    if (!cgroup.pod || cgroup.nested || container.evidence().is_pause() ||
        !(container.evidence().has_processes() || container.listed()))
      continue;
    if (cgroup.limits) {
      facts.containers.push_back({cgroup.pod->qos, cgroup.pod->uid, &*cgroup.limits});
    } else {
      facts.all_containers = false;
    }
  }
  return AccountForNode(facts);
}

}  // namespace

AgentHealth HealthOf(const Inventory& inventory) {
  AgentHealth health = inventory.health;
  health.event_driven = inventory.node.watcher.complete();
  health.watches = inventory.node.watcher.watches();
  health.host_pids_visible = !inventory.context.pids_hidden;
  health.read_errors = inventory.context.read_errors;
  health.readers_lost = inventory.readers.lost();
  return health;
}

Snapshot TakeSnapshot(Inventory& inventory, AgentHealth health) {
  MarkOpaquePods(inventory.containers);
  const std::vector<WatchedContainer*> listed = ListedContainers(inventory.containers);
  Snapshot snapshot{
      .time = inventory.clock.Now(), .node = DiagnoseNode(ReadNodeAccount(inventory)), .health = std::move(health)};
  snapshot.containers.reserve(listed.size());
  for (WatchedContainer* container : listed)
    snapshot.containers.push_back({container->UpdateReport(), container->counters(), container->CurrentLoad()});
  return snapshot;
}

Recording MakeRecording(Inventory& inventory, AgentHealth health, bool with_past, ContainerFilter only) {
  MarkOpaquePods(inventory.containers);
  NodeModel model;
  for (const auto& [path, container] : inventory.containers) {
    if (container.evidence().named) model.Add(container.Facts());
  }
  Recording recording{.time = inventory.clock.Now(),
                      .node = ReadNodeAccount(inventory),
                      .traits = model.Traits(),
                      .health = std::move(health),
                      .boot_id = inventory.node.boot_id};
  for (const WatchedContainer* container : ListedContainers(inventory.containers)) {
    if (!only(*container)) continue;
    std::vector<int> pids = container->cgroup().Pids();
    pids.resize(std::min(pids.size(), kMaxProcesses));
    recording.containers.push_back({container->Facts(), container->counters(), container->LoadSoFar(), std::move(pids),
                                    with_past ? container->PastSoFar() : Past()});
  }
  if (with_past) recording.coverage = CoverageOf(inventory);
  return recording;
}

}  // namespace cpulens
