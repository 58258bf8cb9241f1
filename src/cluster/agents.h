// Finds the agents, and the nodes that should have one.
#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <string>
#include <vector>

#include "cluster/cluster_api.h"

namespace cpulens {

struct AgentPod {
  std::string name;
  std::string phase;
  int rank = 0;                      // 0 unless it runs. Of two in a rollout, a ready one that is staying is best.
  bool behind_proxy = false;         // Behind kube-rbac-proxy it listens on loopback only.
  std::vector<std::string> filters;  // Its flags that choose namespaces.
};

using AgentsByNode = std::map<std::string, std::vector<AgentPod>>;  // The best is first.

struct FleetAgents {
  std::string agent_namespace;
  AgentsByNode nodes;
};

// In every namespace if `agent_namespace` is empty, and on every node if `node` is. Any tenant can put their label on a
// pod, so it is an error to find it in two namespaces.
absl::StatusOr<FleetAgents> FindAgents(ClusterApi& api, const std::string& agent_namespace, const std::string& node);

absl::StatusOr<std::vector<std::string>> ListNodeNames(ClusterApi& api);

}  // namespace cpulens
