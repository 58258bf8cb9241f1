// The plain facts that the cgroup tree gives.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cgroup/files.h"
#include "cgroup/names.h"
#include "host/problem.h"
#include "model/facts.h"
#include "model/limits.h"

namespace cpulens {

// A cgroup inside a container that has processes.
struct ProcessGroup {
  Limits limits;
  std::vector<int> pids;
  bool operator==(const ProcessGroup&) const = default;
};

struct ContainerCgroup {
  std::string path;
  uint64_t inode = 0;  // Tells a cgroup from an earlier one at the same path; 0 in a recording.
  ContainerName name;
  std::optional<PodName> pod;
  bool nested = false;           // Inside another container, whose owner may have made it.
  std::optional<Limits> limits;  // Nothing if its files cannot be used; `problems` says why.
  std::optional<int> pod_share;
  std::vector<ProcessGroup> groups;
  bool hidden_processes = false;
  Counters counters;
  std::vector<Problem> problems;
};

}  // namespace cpulens
