#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace cpulens {

// One document in block style, in printable ASCII. No string can be taken for another type.
std::string YamlText(const nlohmann::ordered_json& document);

}  // namespace cpulens
