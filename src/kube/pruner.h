// Builds a document from a parser's events in bounded memory, whatever its shape.
#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "host/text.h"

namespace cpulens {

using nlohmann::json;

inline constexpr size_t kMaxJsonDepth = 10'000;  // As the API server allows.
inline constexpr size_t kMaxJsonTokenBytes = 4 << 20;
inline constexpr size_t kMaxKeptValues = 200'000;  // In one item of a list, and outside the items.

// With Pruning::whole, each object has the line on which it starts under this key.
inline constexpr const char* kLineKey = "# line";

// With Pruning::whole, a document or an item that is ambiguous has the cause under this key, and costs no other.
inline constexpr const char* kFaultKey = "# fault";
inline constexpr const char* kRunsTogetherKey = "# several";  // Beside that, where it may be several documents.

struct Pruning {
  // Every other key is dropped with all below it, and never reaches memory as a value. One that is needed may not
  // stand twice in an object.
  bool (*needs_key)(std::string_view);

  // Gets each element of the document, or of its "items", as soon as it is complete, with the document so far. An item
  // with too many values comes as null. If it returns false, the item stays in the document.
  std::function<bool(const json& item, const json& document)> take_item;

  bool whole = false;  // Keep the other keys too, except for the schemas of custom resources.
};

// Each event returns false once the document cannot be used. No error quotes the input, but for a needed key.
class Pruner {
 public:
  // `line` is where the parser is. Both must outlive it.
  Pruner(const Pruning& pruning, const int& line) : pruning_(pruning), line_(line) {}

  bool Key(std::string_view name);
  bool MergeKey();  // YAML's <<.
  bool Add(json value);
  bool Open(json::value_t type);
  bool Close();
  bool Fail(string_view why);
  bool FailTooLong();
  bool FailObject(string_view why);  // See kFaultKey.

  bool drops_next() const { return skipped_depth_ > 0 || skips_value_; }
  size_t depth() const { return open_.size() + skipped_depth_; }
  absl::StatusOr<json> Result() &&;

 private:
  bool in_items() const { return items_ != nullptr; }
  bool at_item() const { return in_items() && open_.back() == items_; }

  json* Place();
  bool FailTwice(const std::string& key);
  bool CheckMerge(const json& object);
  bool Finish(const json* kept);

  const Pruning& pruning_;
  const int& line_;
  json document_;
  std::vector<json*> open_;  // The kept arrays and objects around the next value.
  size_t skipped_depth_ = 0;
  std::string key_;
  bool skips_value_ = false;
  bool repeats_key_ = false;
  json* items_ = nullptr;  // The list's array, while it is open.
  size_t item_values_ = 0;
  size_t other_values_ = 0;
  std::string error_;
};

}  // namespace cpulens
