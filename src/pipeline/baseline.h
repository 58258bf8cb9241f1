// Holds an audit against an earlier one.
#pragma once

#include "model/result.h"

namespace cpulens {

// Gives each row what it was, and the result what is gone. REQUIRES: both have workloads, if anything.
void CompareWithBaseline(Result baseline, Result& result);

}  // namespace cpulens
