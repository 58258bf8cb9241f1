// The steps that the runtimes share in reading their settings, and in changing them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "runtimes/kind.h"

namespace cpulens {

// A positive decimal number and nothing else.
std::optional<int> ParseCount(string_view text);

// The number that `text` starts with, as atoi reads it: "500m" is 500.
std::optional<int> ParseLeadingCount(string_view text);

// Takes the number that `text` starts with, as strtol reads it in base 10: after blanks and a sign, and saturating.
std::optional<int64_t> ConsumeCInteger(string_view& text);

// Sets the override from a variable in which `parse` finds a count.
void OverrideFromEnv(const Launch& launch, const char* variable, Runtime& runtime,
                     std::optional<int> (*parse)(string_view) = ParseCount);

// For BuildKey::accepts.
bool IsVersion(string_view text);

// For runtimes that count as their C library does.
BuildKey LibcKey();
bool IsMusl(const Launch& launch);
std::vector<std::string> AssumeLibc(const Launch& launch, const Runtime& runtime);

// The edit that sets a variable to a count.
SetEnv CountInEnv(const char* name, Target target);

}  // namespace cpulens
