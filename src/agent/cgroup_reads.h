// Reads containers' cgroups, each as deeply as the scheduler says, and gives them the results.
#pragma once

#include "agent/inventory.h"
#include "agent/stored.h"

namespace cpulens {

void ReadAtRescan(Inventory& inventory, WatchedContainer& container);
void ReadInFull(Inventory& inventory, WatchedContainer& container, Trigger trigger);
void PollDueContainers(Inventory& inventory);

// For a full read that the caller has made. `urgent`: its process read goes ahead of the others.
void ApplyFullRead(Inventory& inventory, WatchedContainer& container, ContainerCgroup cgroup, Trigger trigger,
                   bool urgent);

// Ends each container's window of load at its last read. `earlier` has another agent's samples.
void SampleLoad(Inventory& inventory, const StoredLoad& earlier, ContainerFilter only = AnyContainer);

// A read shows that no limit was written only up to Inventory::events_until. If no event is waiting, this moves that
// time to now and returns true.
bool AdvanceEventsUntil(Inventory& inventory);

}  // namespace cpulens
