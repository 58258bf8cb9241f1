#pragma once

#include <absl/time/time.h>

#include <string>

#include "kube/objects.h"

namespace cpulens {

// What the spec alone says. REQUIRES: `container` is one of the pod's.
Manifest ManifestOf(const PodSpec& pod, const ContainerSpec& container);

// What the API's objects say of one container. `quota_since` is when its quota last changed, by
// Clock::Steady.
Manifest ResolveManifest(const Cluster& cluster, const Pod& pod, const std::string& container,
                         absl::Duration quota_since);

// Its owner is of a kind that cpulens reads, and is not among the objects.
bool LacksOwner(const Cluster& cluster, const Pod& pod);

// A pod's CPUs as the scheduler sums them.
Millicpus PodRequest(const Pod& pod);
Millicpus PodLimit(const Pod& pod);

}  // namespace cpulens
