// The source of --cluster: the agents' recordings, as they come through the API server.
#pragma once

#include <absl/status/statusor.h>

#include <set>
#include <string>

#include "sources/cluster/scope.h"
#include "sources/recordings.h"

namespace cpulens {

struct ClusterQuery {
  ClusterScope scope;
  int parallel = 16;
  std::string save_to;
};

struct ClusterSummary {
  SourceSummary source;
  std::set<std::string> without_agent;  // Those of the missing nodes that have none at all.
};

// It is an error if no node gives a recording.
absl::StatusOr<ClusterSummary> ReadCluster(ClusterApi& api, const ClusterQuery& query, const RecordingTaker& take);

void LogMissing(const std::vector<Missing>& missing);  // The first few.

}  // namespace cpulens
