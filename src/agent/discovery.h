// Finds containers that are new, changed or gone, and keeps the inventory in step.
#pragma once

#include "agent/inventory.h"
#include "agent/stored.h"

namespace cpulens {

// `restored` is for the first rescan: the histories that an earlier agent left.
void Rescan(Inventory& inventory, const StoredContainers& restored = {});

// Handles the inotify events that are waiting.
void HandleEvents(Inventory& inventory);

}  // namespace cpulens
