// One row's part of what -o patch prints. It is empty unless a patch can fix a warning.
#pragma once

#include <string>

#include "model/result.h"

namespace cpulens {

std::string PatchOf(const Result::Container& container);
std::string PatchOf(const WorkloadRow& row);

// With its comments. REQUIRES: the rows are of one workload.
std::string CommentedPatchOf(const std::vector<const WorkloadRow*>& rows);

}  // namespace cpulens
