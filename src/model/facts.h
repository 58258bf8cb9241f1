// What is known of a container and its node before any judgement.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host/problem.h"
#include "model/fields.h"
#include "model/history.h"
#include "model/limits.h"
#include "model/manifest.h"
#include "model/platform.h"
#include "model/process_facts.h"

namespace cpulens {

enum class State { kOk, kDenied, kTimeout, kOpaque, kUnreadable };
CPULENS_NAMES(State, kOk, kDenied, kTimeout, kOpaque, kUnreadable)
inline const char* Name(State state) { return NamesOf(state).at(state).c_str(); }

enum class Qos { kGuaranteed, kBurstable, kBestEffort };

enum class LoadState { kQuiet, kBursts, kAtLimit };
CPULENS_NAMES(LoadState, kQuiet, kBursts, kAtLimit)
inline const char* Name(LoadState state) { return NamesOf(state).at(state).c_str(); }

// The part of a container's load that findings go by. Unlike its figures, that seldom changes.
struct Constraint {
  LoadState state = LoadState::kQuiet;
  bool by_parent = false;           // As in Load.
  bool throttled_at_times = false;  // It is quiet over a window, but not in each step of that.

  bool throttles() const { return state != LoadState::kQuiet; }
  bool operator==(const Constraint&) const = default;
};

struct Identity {
  std::string pod_namespace;  // Empty outside Kubernetes, as is `pod`.
  std::string pod;
  std::string container;
  std::string id;  // Empty for a unit, and where it cannot be seen from inside.
  bool operator==(const Identity&) const = default;
};

struct Counters {
  std::optional<double> usage_seconds;
  std::optional<uint64_t> periods;
  std::optional<uint64_t> throttled_periods;
  std::optional<double> throttled_seconds;
  std::optional<double> stalled_seconds;  // No file has it: the LoadMeter sums it up.
};

// A runtime with the settings around it.
struct RuntimeFacts {
  DetectedRuntime detected;
  Settings settings;
  std::vector<Limits> recent_limits;  // Those that ended so lately that it may not have followed yet.
  bool operator==(const RuntimeFacts&) const = default;
};

// The pod's container whose process started one that is outside the pod's cgroup.
struct Starter {
  std::string container;
  std::optional<Quota> quota;  // The smallest that holds for the starter.
  bool operator==(const Starter&) const = default;
};

// What the readers know of one container.
struct ContainerFacts {
  Identity identity;
  State state = State::kOk;
  std::string cgroup_path;
  std::optional<Qos> qos;  // Nothing outside a pod.
  std::optional<Limits> limits;
  bool can_have_quota = true;  // Else its kernel lacks bandwidth control.
  std::optional<int> pod_share;
  std::optional<int> node_cores;  // Physical ones.
  std::vector<RuntimeFacts> runtimes;
  std::vector<Pool> pools;
  bool throttled = false;  // As Load::throttled().
  Manifest manifest;
  History history;
  std::vector<Problem> problems;
  std::optional<Platform> platform;  // Nothing where `qos` and `identity` say all.
  std::optional<Starter> starter;
  bool from_inside = false;     // cpulens ran in the container, or beside it in its pid namespace.
  bool parents_unseen = false;  // So `limits` has the quotas of its own cgroups alone.
  int malloc_arenas = 0;        // As in ProcessFacts, like the next two.
  int threads = 0;              // 0 if it is not known.
  std::vector<Spin> spins;
  std::optional<Constraint> constraint;
  int64_t burst_us = 0;  // What its own quota may save up: cpu.max.burst.
  bool operator==(const ContainerFacts&) const = default;
};

// What the cgroups show of the kubelet's bookkeeping. Only v1's shares can be turned back into quantities.
struct KubeletShares {
  std::optional<int> kubepods;
  std::vector<std::optional<int>> pods;
};

}  // namespace cpulens
