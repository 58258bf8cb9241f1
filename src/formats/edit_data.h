// Edits as data: as parts of a patch, and for the JSON.
#pragma once

#include <nlohmann/json.hpp>

#include "model/fix.h"

namespace cpulens {

// As they stand in a container.
nlohmann::ordered_json EnvEntry(const SetEnv& edit);
nlohmann::ordered_json ResourcesField(const CpuResources& cpu);
nlohmann::ordered_json ResizePolicyField(const RestartOnResize& edit);

nlohmann::ordered_json EditsJson(const Fix& fix);

}  // namespace cpulens
