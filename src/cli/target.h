#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <vector>

#include "model/facts.h"

namespace cpulens {

struct Candidate {
  Identity identity;
  std::vector<int> pids;
};

// The indexes of the containers that --inspect's target means: all of one pod, or a single one. An unknown or
// ambiguous target is an error that lists the nearest names.
absl::StatusOr<std::vector<size_t>> ResolveTarget(string_view target, const std::vector<Candidate>& candidates);

}  // namespace cpulens
