#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "agent/watched_container.h"

namespace cpulens {

// A node's containers, by cgroup path and by key. A container keeps its address until it is removed, and no key is used
// twice.
class ContainerTable {
 public:
  explicit ContainerTable(NodeContext& context) : context_(context) {}

  // The arguments after `path` are WatchedContainer's. REQUIRES: no container has that path.
  WatchedContainer& Add(const std::string& path, absl::Time now, bool seen_created, const History& restored);
  void Remove(const std::string& path);

  // Null if there is none.
  WatchedContainer* Find(const std::string& path);
  WatchedContainer* Find(uint64_t key) const;

  std::vector<WatchedContainer*> SiblingsOf(const WatchedContainer& container);  // The others of its pod.
  size_t CountActive() const;                                                    // All but the idle pause containers.

  // Pairs of a path and a container, in the order of paths.
  auto begin() { return by_path_.begin(); }
  auto end() { return by_path_.end(); }
  auto begin() const { return by_path_.begin(); }
  auto end() const { return by_path_.end(); }

 private:
  NodeContext& context_;
  std::map<std::string, WatchedContainer> by_path_;
  std::unordered_map<uint64_t, WatchedContainer*> by_key_;
  uint64_t last_key_ = 0;
};

}  // namespace cpulens
