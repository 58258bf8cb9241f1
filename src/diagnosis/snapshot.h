// Everything that the exporter and the reports show. They only render it.
#pragma once

#include <absl/time/time.h>

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cgroup/container.h"
#include "diagnosis/history.h"
#include "diagnosis/manifest.h"
#include "kube/client.h"
#include "runtimes/hotspot.h"
#include "runtimes/runtime.h"

namespace cpulens {

enum class State { kOk, kDenied, kTimeout, kOpaque, kUnreadable };
inline constexpr std::array kStateNames = {"ok", "denied", "timeout", "opaque", "unreadable"};
inline const char* Name(State state) { return kStateNames.at(static_cast<size_t>(state)); }
inline const char* Name(CgroupVersion cgroup) { return cgroup == CgroupVersion::kV1 ? "v1" : "v2"; }

enum class Severity { kInfo, kWarning };
inline const char* Name(Severity severity) { return severity == Severity::kWarning ? "warning" : "info"; }

struct Finding {
  std::string kind;
  Severity severity = Severity::kInfo;
  std::string why;
  std::string fix;
  std::string confirm;  // A kubectl command, a command for inside the container, or empty.
  std::string runtime;  // Empty if it is about the container or the node.
};

bool HasWarning(const std::vector<Finding>& findings);

struct Identity {
  std::string pod_namespace;  // Empty outside Kubernetes, as is `pod`.
  std::string pod;
  std::string container;
  std::string id;
  bool operator==(const Identity&) const = default;
};

// A runtime with the settings around it.
struct RuntimeFacts {
  Sighting sighting;
  Settings settings;
};

// What the readers know of one container.
struct ContainerFacts {
  Identity identity;
  State state = State::kOk;
  std::string cgroup_path;
  std::optional<Qos> qos;  // Nothing outside a pod.
  std::optional<Limits> limits;
  std::optional<int> pod_share;
  std::vector<RuntimeFacts> runtimes;
  Manifest manifest;
  History history;
  std::vector<Problem> problems;
};

struct RuntimeReport {
  Runtime runtime;
  Limits limits;  // Of its own cgroup, which can be below the container's.
  int pid = 0;
  int processes = 1;
  Prediction now;                 // What it believes now: a value that is fixed at start stays as it was.
  std::optional<int> fresh_cpus;  // What it would work out if it started now.
  std::optional<int> cpus_at_start;
  std::optional<CpuRange> start_range;  // Where evidence brackets the start count without fixing it.
  bool start_observed = false;
  std::string start_evidence;  // A sentence, or empty.
  bool start_contradicted = false;
  std::optional<absl::Time> changed_at;
  uint64_t changes = 0;
  std::vector<std::optional<int>> timeline_cpus;  // What it would count at each moment of the history.
  int workers = 0;
  int threads = 0;
};

struct ContainerReport;

// Present when a report shows what a change to the spec would bring.
struct WhatIfResult {
  std::shared_ptr<const ContainerReport> before;
  std::vector<std::string> assumptions;
};

struct ContainerReport {
  Identity identity;
  State state = State::kOk;
  std::string cgroup_path;
  bool in_pod = false;  // By its cgroup or by its name.
  std::optional<Qos> qos;
  std::optional<Limits> limits;
  std::optional<Millicpus> request;  // From the spec, or exactly from the cgroup.
  Manifest manifest;
  std::vector<Moment> timeline;
  uint64_t moments_dropped = 0;
  std::vector<RuntimeReport> runtimes;
  std::vector<Finding> findings;  // Warnings first.
  std::vector<Problem> problems;
  std::optional<WhatIfResult> what_if;
};

struct NodeReport {
  std::string name;
  CgroupVersion cgroup = CgroupVersion::kV2;
  int online_cpus = 0;
  bool from_api = false;
  std::optional<Millicpus> capacity, reserved, allocatable, requested, limited;
  std::optional<int> exclusive_cpus, shared_cpus;
  std::optional<Millicpus> slot_size;
  std::optional<int64_t> slots, free_slots;
  std::vector<Finding> findings;
};

struct AgentHealth {
  absl::Time last_scan;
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

struct Snapshot {
  struct Container {
    std::shared_ptr<const ContainerReport> report;  // Shared between snapshots until something changes.
    Counters counters;
  };
  NodeReport node;
  std::vector<Container> containers;  // By namespace, pod and name, which are unique together.
  AgentHealth health;
};

}  // namespace cpulens
