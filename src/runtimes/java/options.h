// The options that HotSpot and OpenJ9 have in common.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/fields.h"
#include "runtimes/kind.h"

namespace cpulens {

enum class Collector { kSerial, kParallel, kG1, kCms, kZ, kShenandoah };
CPULENS_NAMES(Collector, {{Collector::kSerial, "serial"},
                          {Collector::kParallel, "parallel"},
                          {Collector::kG1, "g1"},
                          {Collector::kCms, "cms"},
                          {Collector::kZ, "z"},
                          {Collector::kShenandoah, "shenandoah"}})

// Those of a JVM's options that bear on its count, or on what that sizes. Nothing means not given.
struct JavaOptions {
  std::optional<bool> container_support;
  std::optional<bool> use_shares;
  std::optional<bool> prefer_quota;
  std::optional<Collector> collector;
  std::optional<int> gc_threads;
  std::optional<int> fork_join;
  bool compilers_tuned = false;
  bool tool_options_set = false;  // JAVA_TOOL_OPTIONS exists.
  bool operator==(const JavaOptions&) const = default;
};
CPULENS_FIELDS(JavaOptions, container_support, use_shares, prefer_quota, collector, gc_threads, fork_join,
               compilers_tuned, tool_options_set)

enum class JavaLauncher { kJava, kRenamed, kNone };

// Where one JVM takes its options from.
struct JavaSources {
  std::vector<const char*> variables;  // Those that are read before the command line.
  bool since_java9 = true;             // JDK_JAVA_OPTIONS and @argfiles.
  JavaLauncher launcher = JavaLauncher::kJava;
  std::optional<std::string> recorded;  // All options, merged by the JVM itself.
};

// Applies the options from every source, weakest first. -XX:ActiveProcessorCount becomes the runtime's override.
JavaOptions ReadJavaOptions(const Launch& launch, const JavaSources& sources, Runtime& runtime);

// "ForkJoin pool of 7".
std::string DescribeForkJoin(const JavaOptions& options, int cpus);

// Sets -XX:ActiveProcessorCount where it will win.
Edit SetActiveProcessorCount(const Runtime& runtime, const JavaOptions& options, int cpus);

// Sets JAVA_TOOL_OPTIONS, or adds to it.
Edit AddToolOptions(const JavaOptions& options, std::string words);

}  // namespace cpulens
