// Edits as data: as parts of a patch, and for the JSON.
#pragma once

#include <functional>
#include <nlohmann/json.hpp>

#include "model/fix.h"

namespace cpulens {

using Json = nlohmann::ordered_json;

template <typename List, typename Convert>
Json ListJson(const List& elements, const Convert& to_json) {
  Json list = Json::array();
  for (const auto& element : elements) list.push_back(std::invoke(to_json, element));
  return list;
}

// As they stand in a container.
Json EnvEntry(const SetEnv& edit);
Json ResourcesField(const CpuResources& cpu);
Json ResizePolicyField(const RestartOnResize& edit);

Json EditsJson(const Fix& fix);

}  // namespace cpulens
