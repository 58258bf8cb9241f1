#pragma once

#include <optional>
#include <string>
#include <vector>

#include "diagnosis/node_model.h"
#include "model/snapshot.h"
#include "scenario/change.h"

namespace cpulens {

struct ChangedLimits {
  CpuResources spec;             // As far as it is known, be it only from the cgroup.
  std::optional<int> far_share;  // Where only a range is known, which starts at the share that was written.
};

// Gives `facts` the spec, the cgroup and the node that follow from the change. `before` is their report.
// REQUIRES: the limits are known.
ChangedLimits ChangeLimits(const ContainerReport& before, const WhatIf& change, const NodeModel& node,
                           ContainerFacts& facts, std::vector<std::string>& assumptions);

}  // namespace cpulens
