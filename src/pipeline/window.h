#pragma once

#include <optional>

#include "model/recording.h"
#include "model/window.h"

namespace cpulens {

// Gives a container the load of its whole history, and has its findings go by that. One without a history keeps its
// present load, and has no worst step.
std::optional<WorstStep> JudgeByHistory(Recording::Container& container);

}  // namespace cpulens
