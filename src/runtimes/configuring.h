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

// The count that `parse` finds in a variable, which becomes one of the runtime's inputs.
std::optional<int> NoteCountIn(const Launch& launch, const char* variable, Runtime& runtime,
                               std::optional<int> (*parse)(string_view));

// Sets the override from that. Of several variables, the strongest goes last.
void OverrideFromEnv(const Launch& launch, const char* variable, Runtime& runtime,
                     std::optional<int> (*parse)(string_view) = ParseCount);

bool HasAnyOf(const std::vector<std::string>& args, const std::vector<std::string>& options);

// For BuildKey::accepts.
bool IsVersion(string_view text);

// For runtimes that count as their C library does.
BuildKey LibcKey();
bool IsMusl(const Launch& launch);
std::vector<std::string> AssumeLibc(const Launch& launch, const Runtime& runtime);

// The edit that sets a variable to a count.
SetEnv CountInEnv(const char* name, const Target& target);

inline constexpr const char* kMayBeGenerated =
    "If a controller or a start script generates that file, an edit is lost: use its own setting, often in a "
    "ConfigMap.";

// For variables that only the application's own code may read, so that no patch can be proven.
Manual CountForOwnCode(std::string step, const std::vector<const char*>& variables, const Target& target);

}  // namespace cpulens
