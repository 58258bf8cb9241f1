#pragma once

#include "scenario/explain.h"

namespace cpulens {

// Gives each finding that has a goal the best fix that what-if proves: it removes the finding and adds no warning.
// Where there is none, the fix is a step for a person. REQUIRES: `report` is that of `facts`, and the limits are known.
void AddFixes(const ContainerFacts& facts, const NodeModel& node, const OwnFile* own_file, ContainerReport& report);

}  // namespace cpulens
