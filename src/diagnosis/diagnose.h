#pragma once

#include "model/snapshot.h"

namespace cpulens {

// A finding with a goal has no fix yet: the agent exports none, and scenario/fixes.h proves one for the reports.
ContainerReport Diagnose(const ContainerFacts& facts);

// Joins the rule's answers for the start and for now with what was observed. `start` may be null.
RuntimeReport EvaluateRuntime(const RuntimeFacts& facts, const RuntimeStart* start,
                              const std::vector<Moment>& timeline);

}  // namespace cpulens
