// The last day of an inventory: the containers that have ended, and the time for which it was watched.
#pragma once

#include <vector>

#include "agent/inventory.h"
#include "agent/stored.h"

namespace cpulens {

// For a container whose processes or cgroup are gone. A second call does nothing.
void RememberEnded(Inventory& inventory, WatchedContainer& container);

// After the API has told something new.
void CompleteEndedManifests(Inventory& inventory);

// After an agent's sample of load. It also forgets what is more than a day old.
void NoteLoadSampled(Inventory& inventory);

// Gives the running containers the histories of load that another agent left, and hands on the containers that have
// ended, be it since then.
void RestoreDay(const StoredDay& day, Inventory& inventory, absl::FunctionRef<void(RememberedContainer)> take_ended);

Coverage CoverageOf(const Inventory& inventory);  // With the wall clock's times.

// By name, and the latest first.
void AddEnded(std::vector<Recording::Container> ended, Recording& recording);

}  // namespace cpulens
