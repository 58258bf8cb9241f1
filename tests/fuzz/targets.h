#pragma once

#include <map>
#include <string>

#include "host/text.h"

namespace cpulens::test {

// Each feeds one family of parsers, and what is computed from their results. It throws if a promise is broken.
using FuzzTarget = void (*)(string_view input);
const std::map<std::string, FuzzTarget>& FuzzTargets();

}  // namespace cpulens::test
