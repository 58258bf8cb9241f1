// What is known of a node as a whole.
#pragma once

#include <absl/time/time.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/limits.h"
#include "model/quantity.h"

namespace cpulens {

struct NodeAccount {
  std::string name;
  CgroupVersion cgroup = CgroupVersion::kV2;
  int online_cpus = 0;
  bool from_api = false;
  std::optional<Millicpus> capacity, reserved, allocatable, requested, limited;
  std::optional<int> exclusive_cpus, shared_cpus;
  std::vector<std::string> missing;  // From saved objects; each completes "They lack".
};

// What its containers together show of its kubelet and container runtime.
struct NodeTraits {
  bool quadratic_weights = false;
  std::string shared_cpuset;  // Empty if no container shows it.
  bool gives_exclusive_cpus = false;
  bool operator==(const NodeTraits&) const = default;
};

struct ApiHealth {
  bool up = false;  // The last list of pods succeeded.
  std::optional<absl::Time> last_success;
  std::map<std::string, uint64_t> requests_by_code;
};

struct AgentHealth {
  absl::Time last_scan;
  absl::Duration last_scan_steady;  // By Clock::Steady.
  absl::Duration scan_took;
  absl::Duration scan_interval;
  bool event_driven = false;
  size_t watches = 0;
  uint64_t overflows = 0;
  bool host_pids_visible = true;
  std::map<std::string, uint64_t> read_errors;
  uint64_t reader_restarts = 0;
  bool readers_lost = false;
  bool ready = false;
  std::optional<bool> state_file_ok;
  std::optional<ApiHealth> api;
};

}  // namespace cpulens
