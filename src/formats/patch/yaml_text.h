#pragma once

#include <string>

#include "formats/edit_data.h"

namespace cpulens {

// One document in block style, in printable ASCII. No string can be taken for another type.
std::string YamlText(const Json& document);

}  // namespace cpulens
