// Parses JSON in bounded memory, whatever its shape.
#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <nlohmann/json.hpp>
#include <string>

#include "host/text.h"

namespace cpulens {

inline constexpr size_t kMostJsonDepth = 10'000;  // As the API server allows.
inline constexpr size_t kMostJsonTokenBytes = 4 << 20;
inline constexpr size_t kMostKeptValues = 200'000;  // In one item of a list, and outside the items.

struct Pruning {
  // Every other key is dropped with all below it, and never reaches memory as a value.
  bool (*keeps_key)(const std::string&);

  // Gets each element of the document, or of its "items", as soon as it is complete, with the document so far. An item
  // with too many values comes as null. If it returns false, the item stays in the document.
  std::function<bool(const nlohmann::json& item, const nlohmann::json& document)> take_item;
};

// `bytes` is UTF-8 or, with a byte order mark, UTF-16. No error quotes it.
absl::StatusOr<nlohmann::json> ParsePruned(string_view bytes, const Pruning& pruning);

}  // namespace cpulens
