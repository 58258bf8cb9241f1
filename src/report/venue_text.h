// How a change is made outside a pod.
#pragma once

#include <string>
#include <vector>

#include "model/fix.h"

namespace cpulens {

// What to do, and the lines that go before those of the variables.
Manual WhereToSetVariables(const Venue& venue);
std::string VariableLine(const Venue& venue, const SetEnv& edit);

// Completes "Append to NAME in ".
std::string PlaceOfVariables(const Venue& venue);

// Completes "In ". `place` is as in Override.
std::string PlaceOfArgument(const Venue& venue, const std::string& place);

// What makes new variables or arguments count. Empty where setting them does.
std::string RestartCommand(const Venue& venue);

std::string LimitSetting(const Venue& venue, int cpus);  // Empty if its form is not known.

}  // namespace cpulens
