#include <algorithm>
#include <compare>
#include <tuple>

#include "agent/inventory.h"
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

}  // namespace

// Under gVisor and Kata one sandbox process runs the whole pod, and the containers' own cgroups stay empty.
void Inventory::MarkOpaquePods() {
  std::set<string_view> opaque;
  for (const auto& [path, container] : containers_) {
    const ContainerCgroup& cgroup = container.cgroup();
    if (cgroup.pod && !cgroup.nested && (container.evidence().is_sandbox() || cgroup.name.virtual_machine))
      opaque.insert(cgroup.pod->uid);
  }
  for (auto& [path, container] : containers_) {
    container.SetInOpaquePod(container.cgroup().pod && opaque.contains(container.cgroup().pod->uid));
  }
}

std::vector<WatchedContainer*> Inventory::Listed() {
  MarkOpaquePods();
  std::vector<WatchedContainer*> listed;
  for (auto& [path, container] : containers_) {
    if (container.listed()) listed.push_back(&container);
  }
  std::sort(listed.begin(), listed.end(), [](const WatchedContainer* a, const WatchedContainer* b) {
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
  if (std::none_of(listed.begin(), listed.end(), is_bare_sandbox)) return listed;
  for (const WatchedContainer* container : listed) {
    if (container->evidence().named && container->cgroup().pod) pods_with_names.insert(container->cgroup().pod->uid);
  }
  std::erase_if(listed, [&](const WatchedContainer* c) {
    return is_bare_sandbox(c) && pods_with_names.contains(c->cgroup().pod->uid);
  });
  return listed;
}

NodeAccount Inventory::Account() {
  NodeFacts facts{node_name_, node_.tree->version(), node_.tree->online().size(), node_.tree->ReadKubeletShares(),
                  pods_.cluster()};
  facts.all_containers = node_.sees_all_pods;
  for (const auto& [path, container] : containers_) {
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
  if (facts.cluster != nullptr && facts.cluster->from_files) {
    for (const auto& [id, pause] : aside_) facts.running_pods.insert(pause.pod_uid);
  }
  return AccountForNode(facts);
}

const AgentHealth& Inventory::Health() {
  health_.event_driven = node_.watcher.complete();
  health_.watches = node_.watcher.watches();
  health_.readers_lost = readers_.lost();
  return health_;
}

Snapshot Inventory::MakeSnapshot() {
  const std::vector<WatchedContainer*> listed = Listed();
  Snapshot snapshot{.time = clock_.Now(), .node = DiagnoseNode(Account()), .health = Health()};
  snapshot.containers.reserve(listed.size());
  for (WatchedContainer* container : listed)
    snapshot.containers.push_back({container->Report(), container->counters(), container->CurrentLoad()});
  return snapshot;
}

Recording Inventory::Record(const Filter& only) {
  const std::vector<WatchedContainer*> listed = Listed();
  NodeModel model;
  for (const auto& [path, container] : containers_) {
    if (container.evidence().named) model.Add(container.Facts());
  }
  Recording recording{.time = clock_.Now(),
                      .node = Account(),
                      .traits = model.Traits(),
                      .health = Health(),
                      .boot_id = Sanitize(node_.boot_id)};
  for (const WatchedContainer* container : listed) {
    if (only && !only(*container)) continue;
    std::vector<int> pids = container->cgroup().Pids();
    pids.resize(std::min(pids.size(), kMaxProcesses));
    recording.containers.push_back(
        {container->Facts(), container->counters(), container->LoadSoFar(), std::move(pids)});
  }
  return recording;
}

StoredLoad Inventory::LoadSamples() const {
  StoredLoad load;
  for (const auto& [path, container] : containers_) {
    if (container.meter().reading() && !container.evidence().is_pause())
      load[{path, container.cgroup().inode}] = container.meter().Stored();
  }
  return load;
}

std::vector<string_view> Inventory::StoredState() {
  std::vector<string_view> stored;
  for (auto& [path, container] : containers_) {
    if (!container.Stored().empty()) stored.emplace_back(container.Stored());
  }
  return stored;
}

}  // namespace cpulens
