#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtimes/runtime.h"

namespace cpulens {

const std::vector<Rule>& AllRules();
const Rule* FindRule(string_view name);

// Reads a version the way that runtime's users write it.
std::optional<Version> ParseRuntimeVersion(string_view name, string_view text);

// Fills in overrides and traits. REQUIRES here and below: runtime.name is the name of a rule.
void Configure(const Launch& launch, Runtime& runtime);

// What the runtime counts when it starts under `settings`. Where the version or the view is not known, every
// candidate is tried, and a count stands only if they all give it.
Prediction Predict(const Runtime& runtime, const Settings& settings);

// "JVM 11.0.15", "Go of unknown version".
std::string Describe(const Runtime& runtime);

// Each is defined in the file of its name.
Rule DotnetRule();
Rule ErlangRule();
Rule GoRule();
Rule HotspotRule();
Rule NginxRule();
Rule NodeRule();
Rule OpenBlasRule();
Rule OpenJ9Rule();
Rule OpenMpRule();
Rule PythonRule();
Rule RayRule();
Rule RubyRule();
Rule RustRule();

}  // namespace cpulens
