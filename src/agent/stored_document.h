// What state.json and load.json share: {"format": N, "boot_id": "...", "containers": [...]}.
#pragma once

#include <cstdint>
#include <string>

#include "model/fields.h"

namespace cpulens {

// Returns the document's format. If that is `format` and the document is of this boot, `take` gets each container.
// Throws DecodeError.
inline int DecodeStoredDocument(string_view text, int format, const std::string& boot_id,
                                absl::FunctionRef<void(const JsonIn&)> take) {
  int its_format = 0;
  JsonParser().Parse(text, {.cleans_text = true, .max_list_size = SIZE_MAX}, [&](const JsonIn& document) {
    document.RequireMember("format", [&](const JsonIn& in) { Decode(in, its_format); });
    if (its_format != format) return;
    std::string its_boot_id;
    document.RequireMember("boot_id", [&](const JsonIn& in) { Decode(in, its_boot_id); });
    if (its_boot_id != Sanitize(boot_id)) return;
    document.RequireMember("containers", [&](const JsonIn& in) { in.ForEachElement(take); });
  });
  return its_format;
}

}  // namespace cpulens
