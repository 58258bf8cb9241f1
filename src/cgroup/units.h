// What the path of a cgroup that is no container says: systemd's units, Nomad's tasks and LXC's guests.
#pragma once

#include <optional>

#include "cgroup/names.h"

namespace cpulens {

// A service, scope, task or guest takes in the cgroups below it, so there is nothing for one of those. Any other
// cgroup is a unit of its own processes alone.
std::optional<ContainerName> ParseUnitName(string_view path);

// The unit that a process in this cgroup belongs to.
ContainerName UnitAround(string_view path);

}  // namespace cpulens
