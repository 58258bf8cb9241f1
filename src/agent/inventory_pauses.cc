// Half of a node's containers are pause containers. Those that are surely that are put aside, with a few facts.
#include <absl/strings/match.h>

#include <algorithm>

#include "agent/inventory.h"

namespace cpulens {

void Inventory::PutPausesAside() {
  for (const uint64_t key : std::vector(paused_.begin(), paused_.end())) {
    const WatchedContainer& container = *by_key_.at(key);
    const ContainerCgroup& cgroup = container.cgroup();
    const bool busy = looks_.Has(key) || wanting_.contains(key) || container.probes().in_flight();
    if (busy || !container.evidence().is_idle_pause()) continue;
    node_.tree->CloseFiles(cgroup.path);
    if (!cgroup.pod || cgroup.nested || cgroup.groups.empty()) continue;
    const auto [aside, is_new] =
        aside_.try_emplace(cgroup.name.id, AsidePause{cgroup.path, cgroup.pod->uid, cgroup.groups[0].pids[0]});
    if (is_new) Drop(aside->second.path);
  }
}

bool Inventory::ForgetAside(const std::string& path) {
  const auto name = aside_.empty() ? std::nullopt : ParseContainerName(path);
  const auto found = name ? aside_.find(name->id) : aside_.end();
  if (found == aside_.end() || found->second.path != path) return false;
  aside_.erase(found);
  return true;
}

void Inventory::TakeBack(const AsidePause& pause) { Admit(std::string(pause.path), Source::kRescan); }

// A workload can run the pause program too, and only its link or the API tells.
void Inventory::TakeBackLinked(const std::string& id_prefix) {
  for (auto next = aside_.lower_bound(id_prefix); next != aside_.end() && absl::StartsWith(next->first, id_prefix);) {
    const auto& [id, pause] = *next++;
    if (links_.FindById(id) != nullptr) TakeBack(pause);
  }
}

void Inventory::TakeBackListed(const Cluster& cluster) {
  for (const Pod& pod : cluster.pods) {
    for (const auto& container : pod.containers) {
      if (const auto found = aside_.find(container.id); found != aside_.end()) TakeBack(found->second);
    }
  }
}

// In a pod that shares its pid namespace, the pause container adopts orphans.
void Inventory::TakeBackAncestors(const std::vector<int>& pids) {
  for (auto next = aside_.begin(); next != aside_.end();) {
    const AsidePause& pause = (next++)->second;
    if (std::find(pids.begin(), pids.end(), pause.pid) != pids.end()) TakeBack(pause);
  }
}

}  // namespace cpulens
