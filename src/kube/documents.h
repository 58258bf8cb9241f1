// JSON and YAML, read through a Pruner, and the objects in them.
#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>

#include "host/text.h"
#include "kube/pruner.h"

namespace cpulens {

inline constexpr size_t kMaxYamlDepth = 200;
inline constexpr size_t kMaxAliasedValues = 1'000'000;  // That the anchors and aliases of one file stand for.
inline constexpr size_t kMaxAliasedBytes = 64 << 20;

using TakeDocument = std::function<absl::Status(const json&)>;

// One JSON object or array in UTF-8, as the API server sends it. The parts that are dropped need not be valid.
inline constexpr int64_t kMaxJsonMarks = 12'000'000;
absl::StatusOr<json> ParsePruned(std::string bytes, const Pruning& pruning);

// A file as people save it: any number of documents, in JSON or YAML. Empty documents are left out.
absl::Status ParseSaved(string_view bytes, const Pruning& pruning, const TakeDocument& take);

// The same by YAML's rules alone. Scalars are strings, except for null.
absl::Status ParseYaml(string_view bytes, const Pruning& pruning, const TakeDocument& take);

inline constexpr const char* kStatusInPlaceOfObjects = "it holds an error from the API server, not objects";

// Hands over each object of a saved file, however they are put into documents and lists, and after its items each list
// itself. The kind is empty for a value that has none. `whole` is as in Pruning. Returns the number of documents.
using TakeObject = std::function<absl::Status(const std::string& kind, const json& object)>;
absl::StatusOr<size_t> ForEachObject(string_view bytes, bool whole, const TakeObject& take);

}  // namespace cpulens
