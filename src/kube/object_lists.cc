#include <absl/strings/match.h>
#include <absl/strings/strip.h>

#include "host/status_macros.h"
#include "kube/documents.h"
#include "kube/object_fields.h"

namespace cpulens {
namespace {

using nlohmann::json;

absl::Status Unpack(const json& value, string_view assumed_kind, int depth, const TakeObject& take) {
  constexpr int kMaxNesting = 3;
  std::string kind = Text(At(value, {"kind"}));
  if (kind.empty() && value.is_object()) kind = std::string(assumed_kind);
  if (kind == "Status") return absl::DataLossError(kStatusInPlaceOfObjects);
  if (!value.is_array() && !absl::EndsWith(kind, "List")) return take(kind, value);
  if (depth > kMaxNesting) return absl::DataLossError("its lists are nested too deeply");
  const json& items = value.is_array() ? value : At(value, {"items"});
  if (!items.is_null() && !items.is_array()) return absl::DataLossError("the items of its list are no sequence");
  for (const json& item : Items(items)) {
    RETURN_IF_ERROR(Unpack(item, absl::StripSuffix(kind, "List"), depth + 1, take));
  }
  return value.is_array() ? absl::OkStatus() : take(kind, value);
}

}  // namespace

absl::StatusOr<size_t> ForEachObject(string_view bytes, bool whole, const TakeObject& take) {
  absl::Status of_items;
  const auto take_item = [&](const json& item, const json& list) {
    const string_view kind = absl::StripSuffix(RawText(At(list, {"kind"})), "List");
    // The list may still say what its items are.
    if (kind.empty() && item.is_object() && !item.contains("kind")) return false;
    if (of_items.ok()) of_items = Unpack(item, kind, 1, take);
    return true;
  };
  size_t documents = 0;
  const absl::Status status = ParseSaved(bytes, {IsNeededKey, take_item, whole}, [&](const json& document) {
    ++documents;
    return of_items.ok() ? Unpack(document, "", 0, take) : of_items;
  });
  if (!status.ok()) return status;
  return documents;
}

}  // namespace cpulens
