#pragma once

#include "kube/workloads.h"
#include "kube/written_pods.h"

namespace cpulens {

// Gives the first container of a Ray group's pod what KubeRay would. REQUIRES: `pod` is a group's.
void AddKubeRay(const nlohmann::json& object, const WrittenPod& pod, WrittenContainer& container);

}  // namespace cpulens
