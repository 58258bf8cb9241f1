#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>

#include "model/manifest.h"

namespace cpulens {

// The tool that an object's labels and annotations name.
std::optional<Deployer> DeployerOf(const nlohmann::json& metadata);

}  // namespace cpulens
