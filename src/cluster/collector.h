// Asks the nodes for their recordings, several at a time.
#pragma once

#include <absl/functional/function_ref.h>

#include <optional>
#include <string>
#include <vector>

#include "cluster/agents.h"
#include "model/recording.h"

namespace cpulens {

struct CollectOptions {
  std::optional<absl::Duration> since;
  int parallel = 16;
  size_t max_bytes = 0;  // Of one answer.
  bool shows_progress = true;
};

// Gets one answer at a time, on any thread. After an error the node's next route is tried.
using AnswerTaker = absl::FunctionRef<absl::Status(const std::string& node, string_view answer)>;

// Returns the nodes that gave none, by name.
std::vector<RecordingIndex::Absence> Collect(ClusterApi& api, const FleetAgents& fleet, const CollectOptions& options,
                                             AnswerTaker take);

}  // namespace cpulens
