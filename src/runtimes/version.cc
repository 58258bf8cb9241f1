#include "runtimes/version.h"

#include <absl/algorithm/container.h>

#include <algorithm>

namespace cpulens {
namespace {

std::optional<int> TakeVersionPart(string_view& text) {
  constexpr size_t kMaxDigits = 6;
  size_t digits = 0;
  int value = 0;
  for (; digits < text.size() && absl::ascii_isdigit(text[digits]); ++digits) {
    if (digits == kMaxDigits) return std::nullopt;
    value = value * 10 + (text[digits] - '0');
  }
  text.remove_prefix(digits);
  return digits > 0 ? std::optional(value) : std::nullopt;
}

bool IsPreRelease(string_view suffix) {
  for (const char* tag : {"alpha", "beta", "rc", "a", "b"}) {
    if (absl::ConsumePrefix(&suffix, tag)) return TakeVersionPart(suffix) && suffix.empty();
  }
  return false;
}

bool NamesABuild(string_view suffix) {
  const string_view word = suffix.substr(0, suffix.find_first_of("-+."));
  return word == "ea" || word == "internal" || word == "rc" || word == "preview" || IsPreRelease(word);
}

bool IsBuildSuffix(string_view suffix) {
  return suffix.size() > 1 && (suffix[0] == '-' || suffix[0] == '+') &&
         absl::c_all_of(suffix, [](char c) { return absl::ascii_isalnum(c) || absl::StrContains("-+._~", c); });
}

}  // namespace

bool Version::Covers(const Version& other) const {
  return std::equal(parts.begin(), parts.begin() + given, other.parts.begin());
}

std::string Version::ToString() const { return absl::StrJoin(parts.begin(), parts.begin() + given, "."); }

std::optional<Version> ParseVersion(string_view text) {
  if (!absl::ConsumePrefix(&text, "go")) absl::ConsumePrefix(&text, "v");
  Version version;
  version.given = 0;
  do {
    const auto part = TakeVersionPart(text);
    if (!part) return std::nullopt;
    // Amazon Corretto has a fifth part.
    if (version.given < static_cast<int>(version.parts.size())) version.parts[version.given++] = *part;
  } while (absl::ConsumePrefix(&text, "."));
  if (text.empty()) return version;
  if (!IsPreRelease(text) && !IsBuildSuffix(text)) return std::nullopt;
  // An image's tag such as 17-jre stands for every release that starts so.
  if (text[0] != '-' || NamesABuild(text.substr(1))) version.given = std::max(version.given, 3);
  return version;
}

std::optional<Version> ParseJavaVersion(string_view text) {
  if (!absl::ConsumePrefix(&text, "jdk-")) absl::ConsumePrefix(&text, "jdk");
  const bool legacy = absl::ConsumePrefix(&text, "1.");
  string_view rest = text;
  const auto line = TakeVersionPart(rest);
  if (!line || *line < 5 || (legacy && *line > 9)) return std::nullopt;
  if (absl::ConsumePrefix(&rest, "u") || absl::ConsumePrefix(&rest, ".0_")) {
    const auto update = TakeVersionPart(rest);
    const bool well_formed = update && *line <= 9 && (rest.empty() || IsBuildSuffix(rest) || IsPreRelease(rest));
    return well_formed ? std::optional(Version(*line, 0, *update)) : std::nullopt;
  }
  auto version = ParseVersion(text);
  // Amazon Corretto calls 8u392 8.392.
  if (version && version->line() == 8 && version->parts[1] > 0) return Version(8, 0, version->parts[1]);
  // "1.8.0" and "1.8.0-internal" do not say which update they are.
  if (version && legacy && version->parts[2] == 0) version->given = 1;
  return version;
}

}  // namespace cpulens
