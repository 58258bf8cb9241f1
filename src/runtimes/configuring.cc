#include "runtimes/configuring.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>

#include <algorithm>

namespace cpulens {

std::optional<int> ParseCount(string_view text) {
  constexpr int kMostCount = 1 << 20;
  const auto count = ParseInteger<int>(text);
  return count >= 1 ? std::optional(std::min(*count, kMostCount)) : std::nullopt;
}

std::optional<int> ParseLeadingCount(string_view text) {
  const auto number = ConsumeCInteger(text);
  return number ? ParseCount(absl::StrCat(*number)) : std::nullopt;
}

std::optional<int64_t> ConsumeCInteger(string_view& text) {
  const std::string whole(text);
  char* end = nullptr;
  const int64_t number = std::strtoll(whole.c_str(), &end, 10);
  if (end == whole.c_str()) return std::nullopt;
  text.remove_prefix(end - whole.c_str());
  return number;
}

void OverrideFromEnv(const Launch& launch, const char* variable, Runtime& runtime,
                     std::optional<int> (*parse)(string_view)) {
  if (!launch.env_known) runtime.overrides_unknown = true;
  if (const auto count = parse(launch.Env(variable).value_or(""))) {
    runtime.override = Override{*count, variable, "the environment", true};
  }
}

bool IsVersion(string_view text) { return ParseVersion(text).has_value(); }

BuildKey LibcKey() {
  return {"libc", "musl", [](string_view value) { return value == "musl" || value == "glibc"; }};
}

bool IsMusl(const Launch& launch) { return launch.musl || launch.Build("libc") == "musl"; }

std::vector<std::string> AssumeLibc(const Launch& launch, const Runtime& /*runtime*/) {
  if (launch.Build("libc")) return {};
  return {"glibc (--build libc=musl)"};
}

SetEnv CountInEnv(const char* name, Target target) { return {name, absl::StrCat(target.cpus)}; }

}  // namespace cpulens
