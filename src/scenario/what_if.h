#pragma once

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

// The kinds of finding that `a` has and `b` lacks, or has with another severity.
std::vector<Finding> FindingsOnlyIn(const ContainerReport& a, const ContainerReport& b);

}  // namespace cpulens
