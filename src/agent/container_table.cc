#include "agent/container_table.h"

#include <algorithm>

namespace cpulens {

WatchedContainer& ContainerTable::Add(const std::string& path, absl::Time now, bool seen_created,
                                      const History& restored) {
  WatchedContainer& container =
      by_path_.try_emplace(path, ++last_key_, now, seen_created, restored, context_).first->second;
  by_key_[container.key()] = &container;
  ++context_.revisions.pods;
  return container;
}

void ContainerTable::Remove(const std::string& path) {
  by_key_.erase(by_path_.extract(path).mapped().key());
  ++context_.revisions.snapshot;
  ++context_.revisions.history;
  ++context_.revisions.pods;
}

WatchedContainer* ContainerTable::Find(const std::string& path) {
  const auto found = by_path_.find(path);
  return found == by_path_.end() ? nullptr : &found->second;
}

WatchedContainer* ContainerTable::Find(uint64_t key) const {
  const auto found = by_key_.find(key);
  return found == by_key_.end() ? nullptr : found->second;
}

// A pod's containers are neighbours in the order of paths.
std::vector<WatchedContainer*> ContainerTable::SiblingsOf(const WatchedContainer& container) {
  const std::string& path = container.cgroup().path;
  const std::string pod_path = path.substr(0, path.find_last_of("/:") + 1);
  std::vector<WatchedContainer*> siblings;
  for (auto other = by_path_.lower_bound(pod_path); other != end() && other->first.starts_with(pod_path); ++other) {
    if (other->first != path) siblings.push_back(&other->second);
  }
  return siblings;
}

size_t ContainerTable::CountActive() const {
  return std::count_if(begin(), end(), [](const auto& entry) { return !entry.second.evidence().is_idle_pause(); });
}

}  // namespace cpulens
