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

absl::StatusOr<CpuList> ReadOnlineCpus(const Dir& root);

}  // namespace cpulens
