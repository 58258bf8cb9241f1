// The two ends of the model's encoding. They keep the JSON libraries, which are slow to compile, in one file.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <stdexcept>
#include <string>

#include "host/text.h"

namespace simdjson::dom {
class element;
class parser;
}  // namespace simdjson::dom

namespace cpulens {

class Details;
class JsonIn;

inline constexpr size_t kMaxNesting = 16;

// Gives a runtime's details their type. `fields` is null if it has none. Throws DecodeError if it knows no such
// runtime.
using DetailsDecoder = Details (*)(const std::string& runtime, const JsonIn* fields);

// A value that its field cannot hold. The message never quotes the input.
class DecodeError : public std::runtime_error {
 public:
  explicit DecodeError(const char* why, const char* key = "") : std::runtime_error(why), path_(key) {}
  void NoteKey(string_view key);  // Of each object around the value, from the inside out.
  std::string Describe() const;   // "limits.share is out of range".

 private:
  std::string path_;
};

struct ReadingRules {
  DetailsDecoder decode_details = nullptr;
  bool cleans_text = false;  // Else text that Sanitize would change is refused.
  bool only_counts = false;  // An int must be safe to multiply.
  size_t max_list_size = 20000;
};

// A parsed value, which lasts as long as the call that gets it. Each getter throws DecodeError for another type.
class JsonIn {
 public:
  JsonIn(const simdjson::dom::element& element, const ReadingRules& rules) : element_(element), rules_(rules) {}
  JsonIn Under(const ReadingRules& rules) const { return {element_, rules}; }
  const ReadingRules& rules() const { return rules_; }

  bool is_null() const;
  bool Has(string_view key) const;  // False if it is no object.
  bool Truth() const;
  int64_t Signed() const;
  uint64_t Unsigned() const;
  double Real() const;
  string_view RawText() const;
  std::string Clean(string_view text) const;

  void ForEachElement(absl::FunctionRef<void(const JsonIn&)> take) const;
  void ForEachMember(absl::FunctionRef<void(string_view key, const JsonIn&)> take) const;
  bool WithMember(string_view key, absl::FunctionRef<void(const JsonIn&)> take) const;  // Says whether it has one.
  void RequireMember(string_view key, absl::FunctionRef<void(const JsonIn&)> take) const;

 private:
  const simdjson::dom::element& element_;
  const ReadingRules& rules_;
};

// Keeps its buffers from one document to the next.
class JsonParser {
 public:
  JsonParser();
  ~JsonParser();

  // Throws DecodeError unless `text` is one JSON value.
  void Parse(string_view text, const ReadingRules& rules, absl::FunctionRef<void(const JsonIn&)> take);

 private:
  std::unique_ptr<simdjson::dom::parser> parser_;
};

// The place of a value that is being written. It is null until something is set.
class JsonOut {
 public:
  explicit JsonOut(nlohmann::json& value) : value_(value) {}

  void Set(bool value) const;
  void Set(int64_t value) const;
  void Set(uint64_t value) const;
  void Set(double value) const;
  void Set(string_view value) const;
  void MakeArray() const;
  void MakeObject() const;
  JsonOut Append() const;
  JsonOut Member(string_view key) const;

 private:
  nlohmann::json& value_;
};

// On one line.
enum class Charset { kUtf8, kAscii };
std::string WriteJson(absl::FunctionRef<void(JsonOut)> write, Charset charset = Charset::kUtf8);

}  // namespace cpulens
