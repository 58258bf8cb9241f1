#pragma once

#include <string>
#include <vector>

#include "runtimes/runtime.h"

namespace cpulens {

enum class Collector { kSerial = 1, kParallel, kG1, kCms, kZ, kShenandoah };

// Keys of Launch::build for a running JVM.
inline constexpr const char* kRecordedOptions = "recorded_options";  // All options, merged by the JVM itself.
inline constexpr const char* kJavaLauncher = "launcher";             // "renamed" or "none"; absent for `java`.

// Splits JAVA_TOOL_OPTIONS or a VMOptionsFile: blanks separate, and quotes group.
std::vector<std::string> SplitJavaOptions(string_view text);

// Splits an @argfile, which also has comments, and escapes inside quotes.
std::vector<std::string> SplitJavaArgFile(string_view text);

// Applies the JVM's options from every source, weakest first. `variables` are read before the command line.
void ConfigureJava(const Launch& launch, const std::vector<const char*>& variables, bool has_java9_sources,
                   Runtime& runtime);

// Sets -XX:ActiveProcessorCount where it will win.
std::string ActiveProcessorCountFix(const Runtime& runtime, int cpus);

// Sets JAVA_TOOL_OPTIONS, or adds to it.
std::string ToolOptionsFix(const Runtime& runtime, string_view options);

}  // namespace cpulens
