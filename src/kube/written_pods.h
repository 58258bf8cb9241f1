// Where an object of a manifest has its pods, and what runs them.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "kube/companions.h"

namespace cpulens {

// One of the pods that an object makes.
struct WrittenPod {
  const nlohmann::json& pod;  // Or its template.
  const nlohmann::json* ray_cluster = nullptr;
  const nlohmann::json* ray_group = nullptr;
};

// Those that cpulens can judge.
std::vector<WrittenPod> PodsOf(const std::string& kind, const nlohmann::json& object);

// Whether it has a container, an image or a CPU limit anywhere but in `pods`.
bool HoldsOtherContainers(const nlohmann::json& object, const std::vector<WrittenPod>& pods);

bool HasListOfContainers(const nlohmann::json& value);  // At any depth.

// As in WrittenContainer.
std::string FindSandbox(const nlohmann::json& object, const nlohmann::json& pod, const Companions& companions);

}  // namespace cpulens
