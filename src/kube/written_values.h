// The variables, command and files that a container of a manifest would get.
#pragma once

#include <nlohmann/json.hpp>

#include "kube/companions.h"
#include "kube/workloads.h"

namespace cpulens {

// Fills in `env`, `command` and `mounts`. REQUIRES: its source, identity and manifest are set.
void ResolveValues(const nlohmann::json& pod, const nlohmann::json& entry, const Companions& companions,
                   WrittenContainer& container);

}  // namespace cpulens
