#pragma once

#include <optional>
#include <set>

#include "model/facts.h"
#include "runtimes/launch.h"
#include "scenario/kubelet.h"

namespace cpulens {

enum class Controller { kCpu, kCpuacct, kCpuset, kMemory };

// A container that does not exist, and its node.
struct Description {
  Runtime runtime;
  Launch launch;

  CgroupVersion cgroup = CgroupVersion::kV2;
  int node_cpus = 1;
  WeightFormula formula = WeightFormula::kLinear;
  std::set<Controller> missing_controllers;
  std::set<Controller> missing_rows;    // In /proc/cgroups, of controllers that are there.
  std::set<Controller> v1_controllers;  // On a v2 node.

  std::optional<CpuResources> spec;  // As written. Nothing if only the cgroup's values are known.
  int64_t period_us = kDefaultPeriodUs;
  std::optional<int> share;  // These two stand in for what the spec would give.
  std::optional<int64_t> quota_us;
  std::optional<int64_t> pod_quota_us;
  std::optional<Millicpus> pod_limit;  // Of the pod's own resources.
  CpuList cpuset;
  std::optional<int> pinned_cpus;
  CgroupNamespace cgroup_namespace = CgroupNamespace::kPrivate;
  bool host_sys = false;  // A volume mounts the node's /sys.
};

// Sets the container up the way the kubelet and runc would. `runtime` is configured, and stands in for the
// description's.
ContainerFacts SetUp(const Description& description, std::optional<Runtime> runtime);

}  // namespace cpulens
