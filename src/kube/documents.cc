#include "kube/documents.h"

#include <iterator>

#include "host/status_macros.h"
#include "kube/object_fields.h"

namespace cpulens {
namespace {

struct Cursor {
  string_view rest;
  int line = 1;
  size_t unbroken = 0;  // Bytes since the last string or number.

  // Says whether there is more.
  bool SkipBlanks() {
    for (; !rest.empty() && absl::ascii_isspace(rest[0]); rest.remove_prefix(1)) line += rest[0] == '\n' ? 1 : 0;
    return !rest.empty();
  }
};

// The parser keeps all that it has read since the last string or number, several times over. This iterator ends the
// input when that reaches kMaxJsonTokenBytes. It can be compared only with the end.
struct MeteredInput {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  reference operator*() const { return cursor->rest.front(); }
  MeteredInput& operator++() {
    cursor->line += **this == '\n' ? 1 : 0;
    cursor->rest.remove_prefix(1);
    ++cursor->unbroken;
    return *this;
  }
  bool operator==(const MeteredInput& /*end*/) const {
    return cursor->rest.empty() || cursor->unbroken > kMaxJsonTokenBytes;
  }

  Cursor* cursor;
};

class JsonEvents : public nlohmann::json_sax<json> {
 public:
  JsonEvents(Cursor& cursor, Pruner& pruner) : cursor_(cursor), pruner_(pruner) {}

  bool null() override { return pruner_.Add(nullptr); }
  bool boolean(bool value) override { return pruner_.Add(value); }
  bool number_integer(number_integer_t value) override { return AddToken(value); }
  bool number_unsigned(number_unsigned_t value) override { return AddToken(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return AddToken(value); }
  bool string(string_t& value) override { return AddToken(value); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(size_t /*size*/) override { return pruner_.Open(json::value_t::object); }
  bool start_array(size_t /*size*/) override { return pruner_.Open(json::value_t::array); }
  bool end_object() override { return pruner_.Close(); }
  bool end_array() override { return pruner_.Close(); }

  bool key(string_t& name) override {
    cursor_.unbroken = 0;
    return pruner_.Key(name);
  }

  // The library's own message quotes the input.
  bool parse_error(size_t /*position*/, const std::string& /*token*/, const json::exception& error) override {
    if (cursor_.unbroken > kMaxJsonTokenBytes) return false;
    const bool syntax = dynamic_cast<const json::parse_error*>(&error) != nullptr;
    return pruner_.Fail(absl::StrCat(syntax ? "it is not valid JSON" : "it has a number that is out of range",
                                     " at line ", cursor_.line));
  }

 private:
  bool AddToken(json value) {
    cursor_.unbroken = 0;
    return pruner_.Add(std::move(value));
  }

  Cursor& cursor_;
  Pruner& pruner_;
};

absl::StatusOr<json> ParseNextValue(Cursor& cursor, const Pruning& pruning) {
  Pruner pruner(pruning, cursor.line);
  JsonEvents events(cursor, pruner);
  json::sax_parse(MeteredInput{&cursor}, MeteredInput{&cursor}, &events, json::input_format_t::json, false);
  if (cursor.unbroken > kMaxJsonTokenBytes) pruner.FailTooLong();
  return std::move(pruner).Result();
}

absl::Status ParseJsonValues(string_view bytes, const Pruning& pruning, const TakeDocument& take) {
  for (Cursor cursor{bytes}; cursor.SkipBlanks();) {
    ASSIGN_OR_RETURN(const auto document, ParseNextValue(cursor, pruning));
    RETURN_IF_ERROR(document.is_null() ? absl::OkStatus() : take(document));
  }
  return absl::OkStatus();
}

bool IsJson(string_view bytes) {
  const Pruning nothing{[](std::string_view) { return false; }, [](const json&, const json&) { return true; }};
  return ParseJsonValues(bytes, nothing, [](const json&) { return absl::OkStatus(); }).ok();
}

absl::Status Unpack(const json& value, string_view assumed_kind, int depth, const TakeObject& take) {
  constexpr int kMaxNesting = 3;
  std::string kind = Text(At(value, {"kind"}));
  if (kind.empty() && value.is_object()) kind = std::string(assumed_kind);
  if (kind == "Status") return absl::DataLossError(kStatusInPlaceOfObjects);
  if (!value.is_array() && !absl::EndsWith(kind, "List")) return take(kind, value);
  if (depth > kMaxNesting) return absl::DataLossError("its lists are nested too deeply");
  const json& items = value.is_array() ? value : At(value, {"items"});
  if (!items.is_null() && !items.is_array()) return absl::DataLossError("the items of its list are no sequence");
  for (const json& item : Items(items)) RETURN_IF_ERROR(Unpack(item, absl::StripSuffix(kind, "List"), depth + 1, take));
  return value.is_array() ? absl::OkStatus() : take(kind, value);
}

}  // namespace

// YAML 1.1 does not cover JSON: it refuses a character beyond U+FFFF as jq and Python escape it, and a raw U+007F.
absl::Status ParseSaved(string_view bytes, const Pruning& pruning, const TakeDocument& take) {
  return (IsJson(bytes) ? ParseJsonValues : ParseYaml)(bytes, pruning, take);
}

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
  RETURN_IF_ERROR(ParseSaved(bytes, {IsNeededKey, take_item, whole}, [&](const json& document) {
    ++documents;
    return of_items.ok() ? Unpack(document, "", 0, take) : of_items;
  }));
  return documents;
}

}  // namespace cpulens
