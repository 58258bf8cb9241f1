// Reading one container's values through the tree, at three depths: in full, a quick check, or its CPU time alone.
#pragma once

#include <optional>
#include <string>

#include "cgroup/tree.h"
#include "model/load.h"

namespace cpulens {

// REQUIRES: the tree has reported `path` as touched, and not since as removed.
ContainerCgroup ReadContainer(CgroupTree& tree, const std::string& path);

// In the rest, `last` is what ReadContainer last gave for the container.

// Reads only the counters, and the limits that a count can depend on. Nothing if those limits have changed, or if only
// a full read can tell. Against a full read at every rescan, it saves 60% of the agent's CPU time at rest.
std::optional<QuickCheck> ReadQuickCheck(CgroupTree& tree, const ContainerCgroup& last, bool keep_open = true);

// Reads its pids, and says whether they are the same. REQUIRES: ReadQuickCheck has just succeeded for it.
bool CheckProcesses(CgroupTree& tree, const ContainerCgroup& last);

// Nothing if the CPU time and the events cannot show that the container is unchanged. Against a quick check at every
// poll, it saves 11% of the agent's CPU time while pods come and go.
std::optional<CpuTimeCheck> ReadCpuTime(CgroupTree& tree, const ContainerCgroup& last);

// Adds to the counters in `last` the throttling by quotas above and below. `earlier` is what it gave the time before.
LoadSample ReadLoadSample(CgroupTree& tree, const ContainerCgroup& last, const std::optional<LoadSample>& earlier);

// The same, but it reads the container's own counters afresh, and no cpu.stat.local.
LoadSample ReadCountersNow(CgroupTree& tree, const ContainerCgroup& last);

}  // namespace cpulens
