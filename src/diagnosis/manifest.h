#pragma once

#include <absl/time/time.h>

#include <optional>
#include <string>

#include "kube/objects.h"

namespace cpulens {

// What the Kubernetes API says of one container.
struct Manifest {
  std::string workload;  // "Deployment/search"; empty for a bare or static pod.
  std::optional<CpuResources> spec;
  std::optional<CpuResources> from_template;  // Nothing if the template that made this pod is not known.
  std::string template_owner;                 // "ReplicaSet/search-789df7dbfc".
  std::string rewritten_by;
  CpuResources pod_level;
  bool may_be_resized = false;
  bool resize_pending = false;
  bool ignored = false;
  bool older_than_limits = false;  // The cgroup has changed since the API was read.
  bool operator==(const Manifest&) const = default;
};

Manifest ResolveManifest(const Cluster& cluster, const Pod& pod, const std::string& container, absl::Time limits_since);

// A pod's CPUs as the scheduler sums them.
Millicpus PodRequest(const Pod& pod);
Millicpus PodLimit(const Pod& pod);

// "request 664m, no limit".
std::string Describe(const CpuResources& resources);

}  // namespace cpulens
