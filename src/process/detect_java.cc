#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>

#include <algorithm>

#include "process/detectors.h"
#include "process/perf_data.h"
#include "runtimes/java_options.h"
#include "runtimes/rules.h"
#include "runtimes/traits.h"

namespace cpulens {
namespace {

// A running JVM that calls itself "17" is 17.0.0, not some release of 17.
std::string CanonicalJavaVersion(string_view text) {
  auto version = ParseJavaVersion(text);
  if (!version) return "";
  if (version->line() > 8) {
    version->given = std::max(version->given, 3);
    return version->ToString();
  }
  return absl::StrCat("1.", version->line(), ".0", version->exact() ? absl::StrCat("_", version->parts[2]) : "");
}

// The `release` file is in the JDK's top directory, up to five levels above its libraries.
std::string ReadReleaseFile(Process& process, const MappedFile& library) {
  if (library.deleted) return "";
  string_view directory = DirName(DirName(library.path));
  for (int level = 0; level < 4 && !directory.empty(); ++level) {
    directory = DirName(directory);
    const auto text = process.ReadFile(absl::StrCat(directory, "/release"), 64 << 10, "the JDK's release file");
    if (text && absl::StrContains(*text, "JAVA_VERSION=")) return *text;
  }
  return "";
}

string_view ReleaseValue(string_view release, string_view key) {
  return absl::StripSuffix(absl::StripPrefix(FindLineValue(release, key).value_or(""), "\""), "\"");
}

PerfData ReadPerfData(Process& process) {
  for (const MappedFile& file : process.mappings()) {
    if (!absl::StartsWith(BaseName(DirName(file.path)), "hsperfdata_")) continue;
    const auto bytes = process.ReadMapped(file, kMostPerfDataBytes, "hsperfdata");
    if (!bytes) break;
    auto data = ParsePerfData(*bytes);
    if (data.ok()) return *std::move(data);
    process.Report(data.status(), "hsperfdata");
    break;
  }
  return {};
}

Launch JavaLaunch(Process& process) {
  Launch launch = process.ReadLaunch();
  launch.read_file = [&process](string_view path) {
    return process.ReadFile(path, 4 << 20, "a JVM options file", true);
  };
  if (BaseName(process.executable().path) != "java") {
    launch.build[kJavaLauncher] = process.FindMapping("libjli.so") != nullptr ? "renamed" : "none";
  }
  return launch;
}

void ApplyPerfData(const PerfData& perf, Runtime& runtime) {
  constexpr int kMostCompilerThreads = 1024;
  if (perf.compiler_threads > 0 && perf.compiler_threads < kMostCompilerThreads) {
    runtime.traits[trait::kCompilerThreads] = static_cast<int>(perf.compiler_threads.value_or(0));
  }
  if (absl::StrContains(perf.vm_version, "jvmci")) runtime.traits[trait::kCompilersTuned] = 1;
  for (const auto& [policy, collector] :
       {std::pair{"Copy:MSC", Collector::kSerial}, std::pair{"ParScav:MSC", Collector::kParallel},
        std::pair{"GarbageFirst", Collector::kG1}, std::pair{"ParNew:CMS", Collector::kCms}}) {
    if (perf.collector_policy == policy) runtime.traits[trait::kCollector] = static_cast<int>(collector);
  }
}

void DetectHotspot(Process& process, const MappedFile& libjvm, Detection& detection) {
  const PerfData perf = ReadPerfData(process);
  const Binary library = process.Examine(libjvm, BinaryRole::kLibjvm, "libjvm.so").value_or(Binary());
  Runtime runtime = MakeRuntime("jvm", CanonicalJavaVersion(perf.java_version), "hsperfdata");
  const auto is_exact = [&] {
    return ParseJavaVersion(runtime.version).value_or(Version()).given >= 3 && !runtime.version.empty();
  };
  const auto consider = [&](string_view version, const char* source) {
    if (ParseJavaVersion(version)) runtime = MakeRuntime("jvm", CanonicalJavaVersion(version), source);
  };
  if (!is_exact()) consider(library.version, "libjvm.so");
  if (!is_exact()) consider(ReleaseValue(ReadReleaseFile(process, libjvm), "JAVA_VERSION="), "the release file");

  runtime.traits = library.traits;
  Launch launch = JavaLaunch(process);
  if (perf.options) launch.build[kRecordedOptions] = *perf.options;
  Configure(launch, runtime);
  ApplyPerfData(perf, runtime);
  detection.runtimes.push_back(std::move(runtime));
  detection.started_unix_ms = perf.started_unix_ms;
  detection.worth_another_look = !perf.ready;
}

void DetectOpenJ9(Process& process, const MappedFile& libj9vm, Detection& detection) {
  const std::string release = ReadReleaseFile(process, libj9vm);
  const Binary library = process.Examine(libj9vm, BinaryRole::kLibj9vm, "libj9vm.so").value_or(Binary());
  Runtime runtime = MakeRuntime("openj9", library.version, "libj9vm.so");
  if (const size_t at = release.find("openj9-0."); runtime.version.empty() && at != std::string::npos) {
    const string_view version = string_view(release).substr(at + 7);
    runtime = MakeRuntime("openj9", version.substr(0, version.find_first_not_of("0123456789.")), "the release file");
  }
  Launch launch = JavaLaunch(process);
  if (absl::StartsWith(ReleaseValue(release, "JAVA_VERSION="), "1.8")) launch.build["java"] = "8";
  Configure(launch, runtime);
  detection.runtimes.push_back(std::move(runtime));
}

}  // namespace

void DetectJava(Process& process, Detection& detection) {
  // OpenJ9 has a libjvm.so too.
  if (const MappedFile* libj9vm = process.FindMapping("libj9vm")) return DetectOpenJ9(process, *libj9vm, detection);
  if (const MappedFile* libjvm = process.FindMapping("libjvm.so")) DetectHotspot(process, *libjvm, detection);
}

}  // namespace cpulens
