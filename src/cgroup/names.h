// What the name of a cgroup directory says, for each container runtime and driver, systemd, Nomad and LXC.
#pragma once

#include <optional>
#include <string>

#include "host/text.h"
#include "model/facts.h"

namespace cpulens {

struct PodName {
  std::string uid;  // With dashes, as in the API; a static pod's has none.
  Qos qos = Qos::kGuaranteed;
};

// A unit is watched as a container is.
struct ContainerName {
  std::string id;     // Empty for a unit.
  std::string label;  // Tells it from the node's others: a container's short id.
  Platform platform{Platform::Kind::kContainer};
  bool virtual_machine = false;  // Kata's cgroup for a whole sandbox.
};

// `path` is a cgroup's path in its hierarchy; the last component decides.
std::optional<ContainerName> ParseContainerName(string_view path);

// The start of `path`, up to its last component that is a container. Empty if none is.
string_view ContainerPart(string_view path);

// For a pod's cgroup, and for a container's that has its pod in its own name.
std::optional<PodName> ParsePodName(string_view path);

// The cgroup that holds all of a kubelet's pods.
bool IsKubepods(string_view path);

// A service, scope, task or guest takes in the cgroups below it, so there is nothing for one of those. Any other
// cgroup is a unit of its own processes alone.
std::optional<ContainerName> ParseUnitName(string_view path);

// The unit that a process in this cgroup belongs to.
ContainerName UnitAround(string_view path);

}  // namespace cpulens
