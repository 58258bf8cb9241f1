#include "kube/pruned_json.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <iterator>
#include <vector>

namespace cpulens {
namespace {

using nlohmann::json;

// The parser keeps all that it has read since the last string or number, several times over. This iterator ends the
// input when that reaches kMostJsonTokenBytes.
template <typename Char>
struct MeteredInput {
  using iterator_category = std::input_iterator_tag;
  using value_type = Char;
  using difference_type = std::ptrdiff_t;
  using pointer = const Char*;
  using reference = const Char&;

  reference operator*() const { return *at; }
  MeteredInput& operator++() {
    ++at;
    ++*unbroken;
    return *this;
  }
  bool operator==(const MeteredInput& other) const { return at == other.at || *unbroken > kMostJsonTokenBytes; }

  pointer at;
  size_t* unbroken;
};

class Pruner : public nlohmann::json_sax<json> {
 public:
  explicit Pruner(const Pruning& pruning) : pruning_(pruning) {}

  template <typename Char>
  absl::StatusOr<json> Parse(const Char* text, size_t size) {
    const bool whole =
        json::sax_parse(MeteredInput<Char>{text, &unbroken_}, MeteredInput<Char>{text + size, &unbroken_}, this);
    if (unbroken_ > kMostJsonTokenBytes)
      return absl::DataLossError(absl::StrCat("it has a value of over ", kMostJsonTokenBytes >> 20U, " MiB"));
    if (!whole) return absl::DataLossError(error_);
    return std::move(document_);
  }

  bool null() override { return Add(nullptr); }
  bool boolean(bool value) override { return Add(value); }
  bool number_integer(number_integer_t value) override { return AddToken(value); }
  bool number_unsigned(number_unsigned_t value) override { return AddToken(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return AddToken(value); }
  bool string(string_t& value) override { return AddToken(value); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(size_t /*size*/) override { return Open(json::value_t::object); }
  bool start_array(size_t /*size*/) override { return Open(json::value_t::array); }
  bool end_object() override { return Close(); }
  bool end_array() override { return Close(); }

  bool key(string_t& name) override {
    unbroken_ = 0;
    if (skipped_depth_ > 0) return true;
    skips_value_ = !pruning_.keeps_key(name);
    if (!skips_value_) key_ = name;
    return true;
  }

  bool parse_error(size_t /*position*/, const std::string& /*token*/, const json::exception& error) override {
    if (dynamic_cast<const json::parse_error*>(&error) == nullptr) return Fail("it has a number that is out of range");
    // "[json.exception.parse_error.101] parse error at line 3, column 7: ..." goes on to quote the input.
    string_view where = error.what();
    where.remove_prefix(std::min(where.find(" at line "), where.size()));
    return Fail(absl::StrCat("it is not valid JSON in UTF-8 or UTF-16", where.substr(0, where.find(':')),
                             "; save it with `kubectl get -o json`"));
  }

 private:
  static constexpr size_t kMostKeptDepth = 64;

  bool Fail(std::string why) {
    error_ = std::move(why);
    return false;
  }

  bool in_items() const { return items_ != nullptr; }
  bool at_item() const { return in_items() && open_.back() == items_; }

  // Where the next value goes; null if it is dropped.
  json* Place() {
    if (skipped_depth_ > 0 || std::exchange(skips_value_, false) || open_.size() >= kMostKeptDepth) return nullptr;
    if (open_.empty()) return &document_;
    if (at_item()) item_values_ = 0;
    if (++(in_items() ? item_values_ : other_values_) > kMostKeptValues) return nullptr;
    json& parent = *open_.back();
    return parent.is_array() ? &parent.emplace_back() : &parent[key_];
  }

  template <typename Value>
  bool Add(const Value& value) {
    json* place = Place();
    if (place != nullptr) *place = value;
    return Finish(place != nullptr);
  }

  template <typename Value>
  bool AddToken(const Value& value) {
    unbroken_ = 0;
    return Add(value);
  }

  bool Open(json::value_t type) {
    if (open_.size() + skipped_depth_ >= kMostJsonDepth)
      return Fail(absl::StrCat("it is nested more than ", kMostJsonDepth, " deep"));
    json* place = Place();
    if (place == nullptr) {
      ++skipped_depth_;
      return true;
    }
    *place = json(type);
    if (place->is_array() && !in_items() && (open_.empty() || (open_.size() == 1 && key_ == "items"))) items_ = place;
    open_.push_back(place);
    return true;
  }

  bool Close() {
    const bool kept = skipped_depth_ == 0;
    if (kept) {
      if (at_item()) items_ = nullptr;
      open_.pop_back();
    } else {
      --skipped_depth_;
    }
    return Finish(kept);
  }

  // After each whole value.
  bool Finish(bool kept) {
    if (other_values_ > kMostKeptValues) return Fail(absl::StrCat("it has more than ", kMostKeptValues, " values"));
    if (!kept || !at_item()) return true;
    auto& items = items_->get_ref<json::array_t&>();
    if (item_values_ > kMostKeptValues) items.back() = nullptr;
    if (pruning_.take_item(items.back(), document_)) items.pop_back();
    return true;
  }

  const Pruning& pruning_;
  json document_;
  std::vector<json*> open_;  // The kept arrays and objects around the next value.
  size_t skipped_depth_ = 0;
  std::string key_;
  bool skips_value_ = false;
  json* items_ = nullptr;  // The list's array, while it is open.
  size_t item_values_ = 0;
  size_t other_values_ = 0;
  size_t unbroken_ = 0;
  std::string error_;
};

}  // namespace

absl::StatusOr<json> ParsePruned(string_view bytes, const Pruning& pruning) {
  if (absl::StripAsciiWhitespace(bytes).empty()) return absl::DataLossError("it is empty");
  const bool little_endian = absl::StartsWith(bytes, "\xFF\xFE");
  if (!little_endian && !absl::StartsWith(bytes, "\xFE\xFF")) return Pruner(pruning).Parse(bytes.data(), bytes.size());
  // What `>` writes in Windows PowerShell.
  std::u16string units;
  for (size_t i = 2; i + 1 < bytes.size(); i += 2) {
    const auto byte = [&](size_t at) { return static_cast<unsigned>(static_cast<unsigned char>(bytes[at])); };
    units += static_cast<char16_t>(little_endian ? byte(i) | byte(i + 1) << 8U : byte(i) << 8U | byte(i + 1));
  }
  return Pruner(pruning).Parse(units.data(), units.size());
}

}  // namespace cpulens
