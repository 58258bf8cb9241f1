#pragma once

#include <map>
#include <vector>

#include "host/problem.h"
#include "process/proc_files.h"
#include "runtimes/kinds.h"

namespace cpulens {

// What the prober remembers of one process between probes.
struct ProcessRecord {
  enum class Role { kWorkload, kLauncher, kPause, kSandbox };

  ProcStat stat;
  int group = 0;
  Role role = Role::kWorkload;
  Detections runtimes;
  View view;
  uint64_t program_inode = 0;
  bool maps_denied = false;
  bool environment_denied = false;
  std::vector<Problem> problems;
  double image_since = 0;  // Seconds since boot: when it started, or was seen to exec.
  double examined_at = 0;
  uint64_t examined_bytes = 0;
};
using ProcessRecords = std::map<int, ProcessRecord>;  // Of one container, by pid.

}  // namespace cpulens
