// Runtime::inputs: what is kept of a launch, and a new launch from that.
#pragma once

#include "runtimes/kind.h"

namespace cpulens {

inline constexpr const char* kServiceVariable = "KUBERNETES_SERVICE_HOST";  // Every pod has it.

// Those through which a fix takes a number from the downward API.
inline constexpr const char* kLimitVariable = "CPULENS_CPU_LIMIT";
inline constexpr const char* kRequestVariable = "CPULENS_CPU_REQUEST";

// Of all runtimes, makers of pools and spinners.
Vocabulary RuntimeSettings();

// The variables that every pod gets. The container's own win.
void AddServiceVariables(Launch& launch);

// Notes which of its variables it has, or may have. The runtime's own code has filled in their words.
void NoteVariables(const Launch& launch, Runtime& runtime);

// The runtime as it would be if it were started with `inputs` in place of its own.
Runtime Relaunched(Runtime runtime, const Inputs& inputs);

// The same, but for variables whose values are given in full.
Runtime Relaunched(Runtime runtime, const std::map<std::string, std::string>& variables);

// Whether the word is that option with a number.
bool SetsCount(string_view word, string_view option);

}  // namespace cpulens
