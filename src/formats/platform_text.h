// How a change is made outside a pod.
#pragma once

#include <string>

#include "model/fix.h"

namespace cpulens {

// What to do, and the lines that go before those of the variables.
Manual WhereToSetVariables(const Platform& platform);
std::string VariableLine(const Platform& platform, const SetEnv& edit);

// Completes "Append to NAME in ".
std::string PlaceOfVariables(const Platform& platform);

// Completes "In ". `place` is as in Override.
std::string PlaceOfArgument(const Platform& platform, const std::string& place);

// What makes new variables or arguments count. Empty where setting them does.
std::string RestartCommand(const Platform& platform);

std::string LimitSetting(const Platform& platform, int cpus);  // Empty if its form is not known.

}  // namespace cpulens
