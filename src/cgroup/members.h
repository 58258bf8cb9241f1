// Processes as the members of cgroups. No file that is read here waits for a lock of its process.
#pragma once

#include <string>

#include "cgroup/container.h"
#include "host/dir.h"

namespace cpulens {

// Its path in the cpu hierarchy, as the caller's cgroup namespace shows it. Empty if it is gone. `thread` is what
// LiveThreadOf gives, since a main thread that has ended can show another cgroup than its process's.
std::string CgroupOf(const Dir& root, int thread, CgroupVersion version);

std::string CgroupsOf(const Dir& root, int pid);  // /proc/<pid>/cgroup.
std::string StatusOf(const Dir& root, int pid);   // /proc/<pid>/status.

// A login session, say, holds unrelated programs. So if `pid` is in the unit, and that is no service, task or guest,
// this leaves it only that process and its descendants.
void NarrowToFamily(const Dir& root, int pid, ContainerCgroup& unit);

}  // namespace cpulens
