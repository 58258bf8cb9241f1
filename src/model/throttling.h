// How much of the throttling that the kernel counts at each level of the cgroup tree is one container's.
#pragma once

#include <optional>

#include "model/load.h"

namespace cpulens {

struct ContainerThrottling {
  Throttling own;          // By its own quota.
  Throttling all;          // By any. No part of it is below `own`.
  bool by_parent = false;  // As in Load.
};

// Nothing if no level counts periods. REQUIRES: LeadsTo(earlier, now).
std::optional<ContainerThrottling> ThrottlingBetween(const LoadSample& earlier, const LoadSample& now);
std::optional<ContainerThrottling> ThrottlingSinceStart(const LoadSample& now, std::optional<double> age_seconds);

}  // namespace cpulens
