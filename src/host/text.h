// Text: cpulens's own functions, and Abseil's, which nearly every file needs.
#pragma once

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/string_view.h>
#include <absl/strings/strip.h>

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace cpulens {

using absl::string_view;

// Makes foreign text safe for a metric label, a terminal and JSON. Invalid UTF-8, control characters and
// characters that reorder or hide text become '?'. Text beyond `max_bytes` is cut and ends in "...".
std::string Sanitize(string_view text, size_t max_bytes = 256);

// Of UTF-8 text. A byte that is not valid counts as one.
size_t CountCharacters(string_view text);

// Quotes a word for a shell, if it needs that.
std::string ShellWord(string_view word);

// The whole of `text` as a number; nothing if it is empty, has other characters or overflows.
template <typename T = int64_t>
std::optional<T> ParseInteger(string_view text, int base = 10) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

// Removes and returns the text up to the next `separator`, which is dropped. Allocates nothing.
string_view TakeUntil(string_view& text, char separator);

// The value on the line that starts with `key`, without the blanks around it.
std::optional<string_view> FindLineValue(string_view text, string_view key);

bool StartsWithAny(string_view text, const std::vector<const char*>& prefixes);

string_view BaseName(string_view path);
string_view DirName(string_view path);
bool IsHex(string_view text);

}  // namespace cpulens
