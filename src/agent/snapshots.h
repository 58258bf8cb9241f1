// What an inventory knows, in the forms that leave the agent.
#pragma once

#include "agent/inventory.h"
#include "model/recording.h"

namespace cpulens {

// Without the state directory and the API, which the inventory does not know.
AgentHealth HealthOf(const Inventory& inventory);

// A snapshot has each container's report, and a recording the facts from which a report is made.
Snapshot TakeSnapshot(Inventory& inventory, AgentHealth health);
// `with_past` adds the histories of load, but no container that has ended.
Recording MakeRecording(Inventory& inventory, AgentHealth health, bool with_past, ContainerFilter only = AnyContainer);

}  // namespace cpulens
