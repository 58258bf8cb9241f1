#pragma once

#include <array>
#include <optional>
#include <string>

#include "host/text.h"

namespace cpulens {

// A release number. Parts that were not given are 0, and compare as 0. Java 8u212 is 8.0.212.
struct Version {
  std::array<int, 4> parts{};
  int given = 3;  // Fewer than 3 means any release that starts so.

  constexpr Version() = default;
  constexpr Version(int first, int second = 0, int third = 0, int fourth = 0)  // NOLINT(*-explicit-*): for tables.
      : parts{first, second, third, fourth}, given(fourth == 0 ? 3 : 4) {}

  int line() const { return parts[0]; }
  bool exact() const { return given >= 3; }
  bool Covers(const Version& other) const;
  std::string ToString() const;

  bool operator==(const Version& other) const { return parts == other.parts; }
  auto operator<=>(const Version& other) const { return parts <=> other.parts; }
};

// "22.12.0", "v22.12", "go1.25rc1", "3.13.0b2", "11.0.15-internal", "21.0.2+13". A pre-release counts as its release.
std::optional<Version> ParseVersion(string_view text);

// The above, and "8u212", "1.8.0_212", "1.8.0_212-b04", "1.8".
std::optional<Version> ParseJavaVersion(string_view text);

}  // namespace cpulens
