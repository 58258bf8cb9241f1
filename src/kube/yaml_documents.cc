// libyaml's events, with aliases resolved.
#include <yaml.h>

#include <map>

#include "host/status_macros.h"
#include "kube/documents.h"

namespace cpulens {
namespace {

struct YamlEvent {
  yaml_event_type_t type = YAML_NO_EVENT;
  int line = 0;
  std::string anchor;  // Its own, or the one that an alias names.
  std::string text;
  bool plain = false;  // A scalar without quotes or a tag; a mapping or sequence in brackets.

  bool opens() const { return type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT; }
  bool closes() const { return type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT; }
};

// It looks like a blank, and comes with text that is copied from a web page or a chat.
constexpr const char* kNoBreakSpace = "\u00A0";

// Whether one stands where YAML needs a blank.
bool HasNoBreakSpace(string_view text) {
  const size_t at = text.find(kNoBreakSpace);
  if (at == string_view::npos) return false;
  const string_view before = absl::StripLeadingAsciiWhitespace(text.substr(0, at));
  const string_view key = absl::StripPrefix(before, "- ");
  return key.empty() || key == "-" || (absl::EndsWith(key, ":") && !absl::StrContains(key, ' '));
}

std::string NoBreakSpaceAt(size_t line) {
  return absl::StrCat("it has a no-break space (U+00A0) at line ", line, ", where YAML needs a blank");
}

class YamlParser {
 public:
  explicit YamlParser(string_view bytes) : bytes_(bytes) {
    yaml_parser_initialize(&parser_);
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  }
  YamlParser(const YamlParser&) = delete;
  YamlParser& operator=(const YamlParser&) = delete;
  ~YamlParser() { yaml_parser_delete(&parser_); }

  absl::StatusOr<YamlEvent> Next() {
    yaml_event_t raw{};
    if (yaml_parser_parse(&parser_, &raw) == 0) return Error();
    YamlEvent event{raw.type, static_cast<int>(raw.start_mark.line) + 1};
    const yaml_char_t* anchor = nullptr;
    if (raw.type == YAML_ALIAS_EVENT) {
      anchor = raw.data.alias.anchor;
    } else if (raw.type == YAML_SCALAR_EVENT) {
      anchor = raw.data.scalar.anchor;
      event.text.assign(reinterpret_cast<const char*>(raw.data.scalar.value), raw.data.scalar.length);
      event.plain = raw.data.scalar.plain_implicit != 0;
    } else if (raw.type == YAML_MAPPING_START_EVENT) {
      anchor = raw.data.mapping_start.anchor;
      event.plain = raw.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
    } else if (raw.type == YAML_SEQUENCE_START_EVENT) {
      anchor = raw.data.sequence_start.anchor;
      event.plain = raw.data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
    }
    if (anchor != nullptr) event.anchor = reinterpret_cast<const char*>(anchor);
    yaml_event_delete(&raw);
    return event;
  }

  // Lets the next document start without ---, as it does where JSON was appended to a file. REQUIRES: one has just
  // ended.
  void AllowBareDocument() { parser_.state = YAML_PARSE_IMPLICIT_DOCUMENT_START_STATE; }

 private:
  // libyaml's problems are fixed texts.
  absl::Status Error() const {
    const char* problem = parser_.problem != nullptr ? parser_.problem : "out of memory";
    if (parser_.error == YAML_READER_ERROR) {
      return absl::DataLossError(absl::StrCat("it is not text in UTF-8, UTF-16 or UTF-32 (", problem, ", at byte ",
                                              parser_.problem_offset, ")"));
    }
    // The parser can notice either a line or two later.
    size_t number = 0;
    for (const string_view line : absl::StrSplit(bytes_, '\n')) {
      if (number++ > parser_.problem_mark.line) break;
      if (number + 2 <= parser_.problem_mark.line) continue;
      if (HasNoBreakSpace(line)) return absl::DataLossError(NoBreakSpaceAt(number));
      if (number > parser_.problem_mark.line && absl::StrContains(line.substr(0, line.find_first_not_of(" \t-")), '\t'))
        return absl::DataLossError(
            absl::StrCat("it has a tab at line ", number, ", and YAML indents only with blanks"));
    }
    return absl::DataLossError(
        absl::StrCat("it is not valid YAML or JSON at line ", parser_.problem_mark.line + 1, " (", problem, ")"));
  }

  string_view bytes_;
  yaml_parser_t parser_{};
};

// kubectl reads YAML 1.1, in which 010 is 8.
json ValueOf(const YamlEvent& scalar) {
  const std::string& text = scalar.text;
  if (!scalar.plain) return text;
  if (text.empty() || text == "~" || text == "null" || text == "Null" || text == "NULL") return nullptr;
  const auto octal = text[0] == '0' ? ParseInteger(text, 8) : std::nullopt;
  return octal ? absl::StrCat(*octal) : text;
}

// What the anchors and aliases of one file have cost so far.
struct AliasCost {
  size_t values = 0;
  size_t bytes = 0;
};

// Feeds one document to a Pruner.
class YamlDocument {
 public:
  YamlDocument(const Pruning& pruning, AliasCost& cost) : pruning_(pruning), pruner_(pruning, line_), cost_(cost) {}

  bool Take(const YamlEvent& event) {
    line_ = event.line;
    if (event.type == YAML_ALIAS_EVENT) return Replay(event.anchor);
    if (levels_.empty()) in_brackets_ = event.opens() && event.plain;
    if (!event.anchor.empty()) open_anchors_.push_back({event.anchor, recorded_.size(), levels_.size()});
    if (!Feed(event)) return false;
    if (!open_anchors_.empty() && open_anchors_.back().depth == levels_.size()) {
      anchors_[open_anchors_.back().name] = {open_anchors_.back().first, recorded_.size()};
      open_anchors_.pop_back();
    }
    return true;
  }

  bool in_brackets() const { return in_brackets_; }
  absl::StatusOr<json> Result() && { return std::move(pruner_).Result(); }

 private:
  enum class Level { kSequence, kBeforeKey, kBeforeValue };

  struct OpenAnchor {
    std::string name;
    size_t first;
    size_t depth;
  };

  bool Charge(const YamlEvent& event) {
    cost_.bytes += event.text.size();
    if (++cost_.values <= kMaxAliasedValues && cost_.bytes <= kMaxAliasedBytes) return true;
    return pruner_.Fail(absl::StrCat("its anchors and aliases stand for more than ", kMaxAliasedValues, " values or ",
                                     kMaxAliasedBytes >> 20U, " MiB"));
  }

  bool Replay(const std::string& anchor) {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) return pruner_.Fail(absl::StrCat("the alias at line ", line_, " has no anchor"));
    for (size_t i = found->second.first; i < found->second.second; ++i) {
      // Feeding it can add to `recorded_`.
      const YamlEvent event = recorded_[i];
      if (!Charge(event) || !Feed(event)) return false;
    }
    return true;
  }

  bool Feed(const YamlEvent& event) {
    if (!open_anchors_.empty()) {
      if (!Charge(event)) return false;
      recorded_.push_back(event);
    }
    if (event.closes()) {
      levels_.pop_back();
      return pruner_.Close();
    }
    if (event.text.size() > kMaxJsonTokenBytes) return pruner_.FailTooLong();
    if (!levels_.empty() && levels_.back() == Level::kBeforeKey) return FeedKey(event);
    if (!levels_.empty() && levels_.back() == Level::kBeforeValue) levels_.back() = Level::kBeforeKey;
    if (value_is_read_ && event.plain && HasNoBreakSpace(event.text) && !pruner_.FailObject(NoBreakSpaceAt(line_)))
      return false;
    if (!event.opens()) return pruner_.Add(ValueOf(event));
    if (levels_.size() == kMaxYamlDepth)
      return pruner_.Fail(absl::StrCat("it is nested more than ", kMaxYamlDepth, " deep"));
    const bool mapping = event.type == YAML_MAPPING_START_EVENT;
    levels_.push_back(mapping ? Level::kBeforeKey : Level::kSequence);
    return pruner_.Open(mapping ? json::value_t::object : json::value_t::array);
  }

  bool FeedKey(const YamlEvent& event) {
    if (event.opens()) {
      return pruner_.Fail(absl::StrCat("it has a key that is no text at line ", line_));
    }
    if (event.plain && HasNoBreakSpace(event.text)) return pruner_.Fail(NoBreakSpaceAt(line_));
    levels_.back() = Level::kBeforeValue;
    value_is_read_ = pruning_.whole && pruning_.needs_key(event.text);
    return event.plain && event.text == "<<" ? pruner_.MergeKey() : pruner_.Key(event.text);
  }

  int line_ = 0;
  const Pruning& pruning_;
  Pruner pruner_;
  AliasCost& cost_;
  bool in_brackets_ = false;
  bool value_is_read_ = false;  // In a file that a person wrote.
  std::vector<Level> levels_;
  std::vector<YamlEvent> recorded_;  // Those inside anchors.
  std::vector<OpenAnchor> open_anchors_;
  std::map<std::string, std::pair<size_t, size_t>> anchors_;  // Ranges of `recorded_`.
};

}  // namespace

absl::Status ParseYaml(string_view bytes, const Pruning& pruning, const TakeDocument& take) {
  // Files that were joined keep their byte order marks, which libyaml takes for indentation.
  const std::string text = absl::StrReplaceAll(bytes, {{"\n\uFEFF", "\n"}});
  YamlParser parser(text);
  AliasCost cost;
  std::optional<YamlDocument> document;
  while (true) {
    ASSIGN_OR_RETURN(const auto event, parser.Next());
    if (event.type == YAML_STREAM_END_EVENT) return absl::OkStatus();
    if (event.type == YAML_DOCUMENT_START_EVENT) {
      document.emplace(pruning, cost);
    } else if (document && (event.type == YAML_DOCUMENT_END_EVENT || !document->Take(event))) {
      if (document->in_brackets()) parser.AllowBareDocument();
      ASSIGN_OR_RETURN(const auto value, std::move(*document).Result());
      RETURN_IF_ERROR(value.is_null() ? absl::OkStatus() : take(value));
    }
  }
}

}  // namespace cpulens
