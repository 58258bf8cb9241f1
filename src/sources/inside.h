// cpulens in a container, with no view of the node: that container, and the others that share its pid namespace.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "agent/node.h"
#include "model/recording.h"

namespace cpulens {

class Inside {
 public:
  // Nothing on a node, even one that is itself a container. REQUIRES: the process still has its capabilities.
  static std::optional<Inside> Find(Node::Options options);

  // One for each cgroup mount. The first is this process's own.
  const std::vector<std::unique_ptr<Node>>& views() const { return views_; }

  // Takes what each view has recorded.
  Recording Combine(std::vector<Recording> recordings) const;

 private:
  Inside() = default;
  void AddNeighbour(Node::Options options, const std::vector<int>& pids);

  std::vector<std::unique_ptr<Node>> views_;
  std::vector<Recording::Container> unreachable_;
  std::optional<int> idle_self_;  // This process, if its container has no other.
};

// Names the containers of one pid namespace, each differently, by the files that the kubelet or their engine has put
// into cpulens's own. REQUIRES: each has a process.
void NameFromInside(const Node& own, std::vector<Recording::Container>& containers);

}  // namespace cpulens
