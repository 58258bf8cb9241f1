// Processes as the members of cgroups. No file that is read here waits for a lock of its process.
#pragma once

#include <string>

#include "cgroup/container.h"
#include "host/dir.h"

namespace cpulens {

// Its path in the cpu hierarchy, as the reader's cgroup namespace shows it. Empty if the process is gone.
std::string CgroupOf(const Dir& root, int pid, CgroupVersion version);

std::string StatusOf(const Dir& root, int pid);  // /proc/<pid>/status.

// A login session, say, holds unrelated programs. So if `pid` is in the unit, and that is no service, task or guest,
// this leaves it only that process and its descendants.
void NarrowToFamily(const Dir& root, int pid, ContainerCgroup& unit);

}  // namespace cpulens
