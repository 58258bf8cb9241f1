#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "diagnosis/node_model.h"
#include "model/snapshot.h"
#include "scenario/change.h"

namespace cpulens {

// A container as it would be after a change and a restart. Its runtimes keep their order.
struct Supposed {
  ContainerFacts facts;
  ContainerReport report;
  std::vector<std::string> assumptions;
};

// `before` is the report of `facts`. REQUIRES: the limits are known.
Supposed Suppose(const ContainerFacts& facts, const ContainerReport& before, const WhatIf& change,
                 const NodeModel& node);

// The kinds of finding that `a` has and `b` is known to lack, or has with another severity.
std::vector<Finding> FindingsOnlyIn(const ContainerReport& a, const ContainerReport& b);

struct ChangedLimits {
  CpuResources spec;             // As far as it is known, be it only from the cgroup.
  std::optional<int> far_share;  // Where only a range is known, which starts at the share that was written.
};

// Gives `facts` the spec, the cgroup and the node that follow from the change. `before` is their report.
// REQUIRES: the limits are known.
ChangedLimits ChangeLimits(const ContainerReport& before, const WhatIf& change, const NodeModel& node,
                           ContainerFacts& facts, std::vector<std::string>& assumptions);

// What a container is before the change.
struct Present {
  const ContainerFacts& facts;
  const ContainerReport& report;
};

// `after` has its new limits already, and `spec` is what they came from.
void ChangeRuntimes(const Present& now, const WhatIf& change, const CpuResources& spec, ContainerFacts& after,
                    std::vector<std::string>& assumptions);

// A pool goes with the count that it fits, or with its maker's setting. REQUIRES: ChangeRuntimes has run.
void ChangePools(const Present& now, const WhatIf& change, const CpuResources& spec, ContainerFacts& after);

// Keeps of its load only what would still hold. REQUIRES: ChangeRuntimes has run.
void ChangeLoad(const Present& now, const WhatIf& change, const CpuResources& spec, ContainerFacts& after);

// The values of the variables that the change sets, for a process that has `inputs` now.
std::map<std::string, std::string> ChangedVariables(const WhatIf& change, const CpuResources& spec,
                                                    const ContainerFacts& after, const Inputs& inputs);

}  // namespace cpulens
