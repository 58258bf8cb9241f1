// One row's part of what -o patch prints. It is empty unless a patch can fix a warning.
#pragma once

#include <string>

#include "model/result.h"

namespace cpulens {

std::string PatchOf(const Result::Container& container);
std::string PatchOf(const WorkloadRow& row);

}  // namespace cpulens
