#pragma once

#include "agent/inventory.h"

namespace cpulens {

// Sends the process reads that are due to the readers, and gives each outcome that has come to its container. It never
// waits.
void DispatchProcessReads(Inventory& inventory, ContainerFilter only = AnyContainer);

}  // namespace cpulens
