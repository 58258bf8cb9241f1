#include "host/text.h"

#include <absl/algorithm/container.h>
#include <utf8proc.h>

namespace cpulens {
namespace {

struct Character {
  string_view bytes;  // One byte where the text is not UTF-8.
  bool printable = false;
};

// Format characters are those that reorder or hide text. YAML allows neither U+FFFE nor U+FFFF.
bool IsPrintable(utf8proc_int32_t code) {
  if (code < 0x80) return absl::ascii_isprint(code);
  if (code == 0xFFFE || code == 0xFFFF) return false;
  const utf8proc_category_t category = utf8proc_category(code);
  return category != UTF8PROC_CATEGORY_CC && category != UTF8PROC_CATEGORY_CF && category != UTF8PROC_CATEGORY_ZL &&
         category != UTF8PROC_CATEGORY_ZP;
}

// REQUIRES: `text` is not empty.
Character TakeCharacter(string_view& text) {
  utf8proc_int32_t code = 0;
  const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
  const Character character{text.substr(0, length > 0 ? length : 1), length > 0 && IsPrintable(code)};
  text.remove_prefix(character.bytes.size());
  return character;
}

}  // namespace

std::string Sanitize(string_view text, size_t max_bytes) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~'; };
  if (text.size() <= max_bytes && absl::c_all_of(text, is_plain)) return std::string(text);
  std::string clean;
  while (!text.empty()) {
    const Character character = TakeCharacter(text);
    if (clean.size() + character.bytes.size() > max_bytes) return clean + "...";
    absl::StrAppend(&clean, character.printable ? character.bytes : "?");
  }
  return clean;
}

size_t CountCharacters(string_view text) {
  size_t characters = 0;
  for (; !text.empty(); TakeCharacter(text)) ++characters;
  return characters;
}

std::string ShellWord(string_view word) {
  const bool plain =
      absl::c_all_of(word, [](char c) { return absl::ascii_isalnum(c) || absl::StrContains("-._/:", c); });
  return plain && !word.empty() ? std::string(word)
                                : absl::StrCat("'", absl::StrReplaceAll(word, {{"'", "'\\''"}}), "'");
}

string_view TakeUntil(string_view& text, char separator) {
  const size_t end = text.find(separator);
  const string_view head = text.substr(0, end);
  text.remove_prefix(end == string_view::npos ? text.size() : end + 1);
  return head;
}

std::optional<string_view> FindLineValue(string_view text, string_view key) {
  while (!text.empty()) {
    string_view line = TakeUntil(text, '\n');
    if (absl::ConsumePrefix(&line, key)) return absl::StripAsciiWhitespace(line);
  }
  return std::nullopt;
}

bool StartsWithAny(string_view text, const std::vector<const char*>& prefixes) {
  return absl::c_any_of(prefixes, [&](const char* prefix) { return absl::StartsWith(text, prefix); });
}

string_view BaseName(string_view path) { return path.substr(path.rfind('/') + 1); }

string_view DirName(string_view path) {
  const size_t slash = path.rfind('/');
  return slash == string_view::npos ? string_view() : path.substr(0, slash);
}

bool IsHex(string_view text) {
  return !text.empty() && absl::c_all_of(text, [](char c) { return absl::ascii_isxdigit(c); });
}

}  // namespace cpulens
