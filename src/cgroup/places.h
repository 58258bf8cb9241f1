// On v1 a process has a cgroup in each hierarchy, and their names need not agree.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cgroup/hierarchies.h"
#include "host/text.h"

namespace cpulens {

// Where a process is, by path below each mount. Nothing stands for the path that it has in the cpu hierarchy.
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
