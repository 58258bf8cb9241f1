#pragma once

#include <optional>
#include <string>

namespace cpulens {

// What runs a workload. That decides what it is called, and how a fix reads.
struct Platform {
  enum class Kind {
    kPod,
    kContainer,  // Of an engine that is not known.
    kDocker,
    kPodman,
    // The rest are units: cgroups that are no container.
    kService,
    kNomad,
    kLxc,
    kCgroup,
  };
  Kind kind = Kind::kPod;
  std::string name;         // Empty if it is not known, and for a pod.
  std::optional<int> user;  // The uid whose own systemd runs a service.

  bool is_pod() const { return kind == Kind::kPod; }
  bool is_unit() const { return kind >= Kind::kService; }
  bool operator==(const Platform&) const = default;
};

}  // namespace cpulens
