// --sample: reads a few containers' counters a hundred times a second, which is far too dear for the agent.
#pragma once

#include <map>
#include <string>

#include "agent/inventory.h"

namespace cpulens {

// Logs its progress. Each of those containers then has a load of just that time. The traces are by cgroup path, as
// facts have it.
std::map<std::string, UsageTrace> SampleUsage(Inventory& inventory, Clock& clock, absl::Duration duration,
                                              ContainerFilter only);

}  // namespace cpulens
