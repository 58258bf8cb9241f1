// The cgroups that a process is in. No file that is read here waits for a lock of its process.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cgroup/container.h"
#include "cgroup/hierarchies.h"
#include "host/dir.h"
#include "host/text.h"

namespace cpulens {

// Its path in the cpu hierarchy, as the caller's cgroup namespace shows it. Empty if it is gone. `thread` is what
// LiveThreadOf gives, since a main thread that has ended can show another cgroup than its process's.
std::string CgroupOf(const Dir& root, int thread, CgroupVersion version);

// A login session, say, holds unrelated programs. So if `pid` is in the unit, and that is no service, task or guest,
// this leaves it only that process and its descendants.
void NarrowToFamily(const Dir& root, int pid, ContainerCgroup& unit);

// On v1 a process has a cgroup in each hierarchy, and their names need not agree.
// These are its paths below each mount. Nothing stands for the path that it has in the cpu hierarchy.
struct Places {
  std::optional<std::string> cpuset;
  std::optional<std::string> cpuacct;
  bool operator==(const Places&) const = default;
};

// `cgroups` is /proc/<pid>/cgroup of a process that the cpu hierarchy lists under `cpu_path`. That file's paths depend
// on the reader's namespace, so only the way from its cpu line to the others is used.
Places ParsePlaces(string_view cgroups, string_view cpu_path);

// Nothing if there is no such cpuset, or it cannot be read.
std::optional<CpuList> ReadCpusetAt(const Hierarchies& hierarchies, const std::string& path);

// Nothing if that cgroup counts any process but `pids`, which are ascending.
std::optional<double> ReadUsageAt(const Hierarchies& hierarchies, const std::string& path,
                                  const std::vector<int>& pids);

}  // namespace cpulens
