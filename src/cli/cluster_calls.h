// The calls with --cluster.
#pragma once

#include "cli/calls.h"

namespace cpulens {

absl::StatusOr<SourceSummary> FromCluster(const Flags& flags, FactSink& sink);
absl::StatusOr<SourceSummary> FromPodInCluster(const Flags& flags, FactSink& sink);
absl::StatusOr<int> Publish(const Flags& flags, Writer print);

}  // namespace cpulens
