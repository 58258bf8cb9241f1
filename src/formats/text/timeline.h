#pragma once

#include <string>

#include "formats/text/terminal.h"
#include "model/snapshot.h"

namespace cpulens {

// A container's history, drawn as one bar for each change. Empty if it has had none.
std::string TimelineBlock(const ContainerReport& container, const Terminal& terminal);

}  // namespace cpulens
