#include "model/quantity.h"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <array>

namespace cpulens {
namespace {

// The power of ten that a quantity's suffix stands for.
std::optional<int> SuffixExponent(string_view suffix) {
  constexpr std::array<std::pair<const char*, int>, 10> kSuffixes = {
      {{"", 0}, {"m", -3}, {"u", -6}, {"n", -9}, {"k", 3}, {"M", 6}, {"G", 9}, {"T", 12}, {"P", 15}, {"E", 18}}};
  for (const auto& [name, exponent] : kSuffixes) {
    if (suffix == name) return exponent;
  }
  int exponent = 0;
  const bool scientific = absl::ConsumePrefix(&suffix, "e") || absl::ConsumePrefix(&suffix, "E");
  if (!scientific || absl::StrContains(suffix, ' ') || !absl::SimpleAtoi(suffix, &exponent)) return std::nullopt;
  return exponent >= -30 && exponent <= 30 ? std::optional(exponent) : std::nullopt;
}

// In thousandths, rounded up, and no more than `max`. REQUIRES: 1024 times that fits.
std::optional<int64_t> ParseThousandths(string_view text, int64_t max) {
  if (text.size() > 2 && text.back() == 'i' && absl::ascii_isdigit(text[text.size() - 3])) {
    const size_t power = string_view("KMGTPE").find(text[text.size() - 2]);
    auto units = power == string_view::npos ? std::nullopt : ParseThousandths(text.substr(0, text.size() - 2), max);
    for (size_t i = 0; units && i <= power; ++i) units = std::min(*units * 1024, max);
    return units;
  }
  absl::ConsumePrefix(&text, "+");
  const string_view number = text.substr(0, text.find_first_not_of("0123456789."));
  const auto exponent = SuffixExponent(text.substr(number.size()));
  const size_t point = std::min(number.find('.'), number.size());
  std::string digits(number);
  digits.erase(point, 1);
  if (!exponent || digits.empty() || digits.size() > 64 || absl::StrContains(digits, '.')) return std::nullopt;

  const auto whole_digits = static_cast<size_t>(std::max(0, static_cast<int>(point) + *exponent + 3));
  digits.resize(std::max(digits.size(), whole_digits), '0');
  int64_t units = 0;
  for (size_t i = 0; i < whole_digits; ++i) {
    units = units * 10 + (digits[i] - '0');
    if (units >= max) return max;
  }
  return digits.find_first_not_of('0', whole_digits) == std::string::npos ? units : units + 1;
}

}  // namespace

std::optional<Millicpus> ParseQuantity(string_view text) { return ParseThousandths(text, kMaxMillicpus); }

std::optional<int64_t> ParseBytes(string_view text) {
  const auto thousandths = ParseThousandths(text, int64_t{1} << 52U);
  return thousandths ? std::optional((*thousandths + 999) / 1000) : std::nullopt;
}

std::string FormatQuantity(Millicpus cpus) {
  return cpus % 1000 == 0 ? absl::StrCat(cpus / 1000) : absl::StrCat(cpus, "m");
}

}  // namespace cpulens
