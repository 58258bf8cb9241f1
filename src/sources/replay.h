#pragma once

#include <absl/status/statusor.h>

#include "model/recording.h"

namespace cpulens {

// The latest recording of one node. Of several nodes, `node_name` chooses one.
absl::StatusOr<Recording> ReadReplay(const std::vector<std::string>& paths, const std::string& node_name);

}  // namespace cpulens
