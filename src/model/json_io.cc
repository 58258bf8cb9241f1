#include "model/json_io.h"

#include <simdjson.h>

#include <nlohmann/json.hpp>

#include "model/details.h"

namespace cpulens {
namespace {

template <typename T>
T ElementAs(const simdjson::dom::element& element, const char* otherwise) {
  T value{};
  if (element.get(value) != simdjson::SUCCESS) throw DecodeError(otherwise);
  return value;
}

size_t CountKnownIn(const nlohmann::json& value) {
  if (!value.is_structured()) return value.is_null() || value == false ? 0 : 1;
  size_t known = 1;
  for (const nlohmann::json& member : value) known += CountKnownIn(member);
  return known;
}

}  // namespace

void DecodeError::NoteKey(string_view key) { path_ = absl::StrCat(key, path_.empty() ? "" : ".", path_); }

std::string DecodeError::Describe() const { return absl::StrCat(path_.empty() ? "it" : path_, " ", what()); }

bool JsonIn::is_null() const { return element_.is_null(); }
bool JsonIn::Has(string_view key) const {
  return element_.at_key({key.data(), key.size()}).error() == simdjson::SUCCESS;
}
bool JsonIn::Truth() const { return ElementAs<bool>(element_, "is neither true nor false"); }
int64_t JsonIn::Signed() const { return ElementAs<int64_t>(element_, "is no whole number in range"); }
uint64_t JsonIn::Unsigned() const { return ElementAs<uint64_t>(element_, "is no whole number in range"); }
double JsonIn::Real() const { return ElementAs<double>(element_, "is no number"); }

string_view JsonIn::RawText() const {
  const auto text = ElementAs<std::string_view>(element_, "is no text");
  return {text.data(), text.size()};
}

std::string JsonIn::Clean(string_view text) const {
  constexpr size_t kMaxCleanedBytes = 1 << 16;  // A cpuset can be long.
  if (rules_.cleans_text) return Sanitize(text, kMaxCleanedBytes);
  std::string clean = Sanitize(text);
  if (clean != text) throw DecodeError("is no clean text");
  return clean;
}

void JsonIn::ForEachElement(absl::FunctionRef<void(const JsonIn&)> take) const {
  const auto list = ElementAs<simdjson::dom::array>(element_, "is no list");
  if (list.size() > rules_.max_list_size) throw DecodeError("is too long a list");
  for (const simdjson::dom::element element : list) take({element, rules_});
}

void JsonIn::ForEachMember(absl::FunctionRef<void(string_view, const JsonIn&)> take) const {
  for (const auto& [key, value] : ElementAs<simdjson::dom::object>(element_, "is no object"))
    take({key.data(), key.size()}, {value, rules_});
}

bool JsonIn::WithMember(string_view key, absl::FunctionRef<void(const JsonIn&)> take) const {
  simdjson::dom::element member;
  const auto object = ElementAs<simdjson::dom::object>(element_, "is no object");
  if (object.at_key({key.data(), key.size()}).get(member) != simdjson::SUCCESS) return false;
  try {
    take({member, rules_});
  } catch (DecodeError& error) {
    error.NoteKey(key);
    throw;
  }
  return true;
}

void JsonIn::RequireMember(string_view key, absl::FunctionRef<void(const JsonIn&)> take) const {
  if (!WithMember(key, take)) throw DecodeError("is missing", std::string(key).c_str());
}

JsonParser::JsonParser() : parser_(std::make_unique<simdjson::dom::parser>()) {
  if (parser_->allocate(0, kMaxNesting) != simdjson::SUCCESS) throw std::bad_alloc();
}

JsonParser::~JsonParser() = default;

void JsonParser::Parse(string_view text, const ReadingRules& rules, absl::FunctionRef<void(const JsonIn&)> take) {
  if (text.empty()) throw DecodeError("is empty");
  simdjson::dom::element document;
  const simdjson::error_code error = parser_->parse(text.data(), text.size()).get(document);
  if (error == simdjson::DEPTH_ERROR) throw DecodeError("is nested too deeply");
  if (error != simdjson::SUCCESS) throw DecodeError("is cut short, or is not valid JSON");
  take({document, rules});
}

void JsonOut::Set(bool value) const { value_ = value; }
void JsonOut::Set(int64_t value) const { value_ = value; }
void JsonOut::Set(uint64_t value) const { value_ = value; }
void JsonOut::Set(double value) const { value_ = value; }
void JsonOut::Set(string_view value) const { value_ = std::string(value); }
void JsonOut::MakeArray() const { value_ = nlohmann::json::array(); }
void JsonOut::MakeObject() const { value_ = nlohmann::json::object(); }
JsonOut JsonOut::Append() const { return JsonOut(value_.emplace_back()); }
JsonOut JsonOut::Member(string_view key) const { return JsonOut(value_[std::string(key)]); }

std::string WriteJson(absl::FunctionRef<void(JsonOut)> write, Charset charset) {
  nlohmann::json document;
  write(JsonOut(document));
  return document.dump(-1, ' ', charset == Charset::kAscii, nlohmann::json::error_handler_t::replace);
}

size_t Details::CountKnown() const {
  nlohmann::json fields;
  EncodeTo(JsonOut(fields));
  return CountKnownIn(fields);
}

}  // namespace cpulens
