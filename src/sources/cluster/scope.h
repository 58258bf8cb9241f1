// Which nodes a call has to ask.
#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <vector>

#include "cluster/agents.h"

namespace cpulens {

struct ClusterScope {
  std::string agent_namespace;  // Each is empty for any.
  std::string pod_namespace;
  std::string selector;
  std::string workload;
  std::string pod;
  std::optional<absl::Duration> since;
  bool needs_every_node = false;  // It is an error if the nodes cannot be listed.
};

struct NodesToAsk {
  FleetAgents fleet;                             // Those without an agent too.
  std::optional<std::vector<std::string>> pods;  // Of a selector, as in RecordingIndex.
};

// What the user may not read widens the search.
absl::StatusOr<NodesToAsk> ChooseNodes(ClusterApi& api, const ClusterScope& scope);

}  // namespace cpulens
