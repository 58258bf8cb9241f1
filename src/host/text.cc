#include "host/text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/strip.h>

#include <algorithm>

namespace cpulens {
namespace {

struct CodePoint {
  char32_t value;
  size_t bytes;
};

std::optional<CodePoint> DecodeUtf8(string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return CodePoint{lead, 1};
  if (lead < 0xC2 || lead > 0xF4) return std::nullopt;
  size_t bytes = 2;
  if (lead >= 0xE0) bytes = lead >= 0xF0 ? 4 : 3;
  if (text.size() < bytes) return std::nullopt;
  char32_t value = lead & (0xFFU >> (bytes + 1));
  for (size_t i = 1; i < bytes; ++i) {
    const auto next = static_cast<unsigned char>(text[i]);
    if ((next & 0xC0U) != 0x80) return std::nullopt;
    value = value << 6U | (next & 0x3FU);
  }
  const bool overlong = (bytes == 3 && value < 0x800) || (bytes == 4 && value < 0x10000);
  if (overlong || value > 0x10FFFF || (value >= 0xD800 && value <= 0xDFFF)) return std::nullopt;
  return CodePoint{value, bytes};
}

bool IsPrintable(char32_t c) {
  const bool control = c < 0x20 || (c >= 0x7F && c <= 0x9F);
  const bool layout = (c >= 0x200B && c <= 0x200F) || (c >= 0x2028 && c <= 0x202E) || (c >= 0x2060 && c <= 0x2069);
  return !control && !layout && c != 0x061C && c != 0xFEFF;
}

}  // namespace

std::string Sanitize(string_view text, size_t max_bytes) {
  std::string clean;
  while (!text.empty()) {
    const auto point = DecodeUtf8(text);
    const size_t bytes = point ? point->bytes : 1;
    if (clean.size() + bytes > max_bytes) return clean + "...";
    if (point && IsPrintable(point->value)) {
      clean.append(text.data(), bytes);
    } else {
      clean += '?';
    }
    text.remove_prefix(bytes);
  }
  return clean;
}

std::string ShellWord(string_view word) {
  const bool plain = std::all_of(word.begin(), word.end(),
                                 [](char c) { return absl::ascii_isalnum(c) || absl::StrContains("-._/:", c); });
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

string_view BaseName(string_view path) { return path.substr(path.rfind('/') + 1); }

string_view DirName(string_view path) {
  const size_t slash = path.rfind('/');
  return slash == string_view::npos ? string_view() : path.substr(0, slash);
}

bool IsHex(string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(), [](char c) { return absl::ascii_isxdigit(c); });
}

}  // namespace cpulens
