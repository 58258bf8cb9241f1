#pragma once

#include <absl/status/statusor.h>

#include <optional>

#include "host/cpu_list.h"
#include "host/dir.h"
#include "model/limits.h"

namespace cpulens {

// The node's CPU controllers. On v2 one hierarchy has them all, and the two optional ones are absent.
// A hybrid host counts as the version that has the cpu controller.
struct Hierarchies {
  CgroupVersion version;
  Dir cpu;
  std::optional<Dir> cpuacct;
  std::optional<Dir> cpuset;
  KernelGaps gaps;
};

// Goes by the mount table of the node's first process, then by the agent's own, then by the usual places.
absl::StatusOr<Hierarchies> FindHierarchies(const Dir& root);

// Those that a live process has mounted for itself. This takes the right to read that process.
absl::StatusOr<Hierarchies> FindHierarchiesOf(const Dir& root, int pid);

// The top of the mount is not the hierarchy's root, as in a container.
bool ShowsOnlyAPart(const Hierarchies& hierarchies);

absl::StatusOr<CpuList> ReadOnlineCpus(const Dir& root);

}  // namespace cpulens
