// Recognising HotSpot, its version and its options, and reading off a process the count that it started with. The
// variables are in OpenJDK's runtime/os.hpp.

#include <algorithm>
#include <array>

#include "host/status_macros.h"
#include "runtimes/detecting.h"
#include "runtimes/java/hotspot.h"
#include "runtimes/java/jdk.h"
#include "runtimes/java/perf_data.h"

namespace cpulens {
namespace {

struct Libjvm {
  std::string version;
  std::optional<HotspotMarkers> markers;
};

absl::StatusOr<Libjvm> ExamineLibjvm(Elf& elf) {
  constexpr std::array<std::pair<const char*, bool HotspotMarkers::*>, 7> kMarks = {
      {{"UseContainerSupport", &HotspotMarkers::containers},
       {"/cpu.max", &HotspotMarkers::v2},
       {"PreferContainerQuotaForCPUCount", &HotspotMarkers::prefer_flag},
       {"UseContainerCpuShares", &HotspotMarkers::shares_flag},
       {"optional cpuset", &HotspotMarkers::optional_cpuset},
       {"cgroup.controllers", &HotspotMarkers::controllers_file},
       {"Adjusting controller path for cpu", &HotspotMarkers::ancestors}}};
  std::vector<Elf::Needle> needles = {{" VM (", true}, {" JRE (1.", true}};
  for (const auto& [text, marker] : kMarks) needles.push_back({text});
  ASSIGN_OR_RETURN(auto found, elf.Search(elf.ConstantData(), needles));
  // The absence of a string says something only in a library that is HotSpot.
  if (found.empty()) return absl::DataLossError("not HotSpot");
  HotspotMarkers markers;
  for (const auto& [text, marker] : kMarks) markers.*marker = found.contains(text);

  // "OpenJDK 64-Bit Server VM (17.0.8+7) for linux-amd64 JRE (17.0.8+7)"; Java 8 has "VM (25.<update>-b08)".
  string_view vm = found[" VM ("];
  vm = vm.substr(0, vm.find(')'));
  const auto number = ParseVersion(LeadingNumber(vm));
  const bool legacy = number && number->line() >= 24 && number->line() <= 25 && number->given == 2;
  if (const std::string& jre = found[" JRE (1."]; absl::StrContains(jre.substr(0, 4), '_')) {
    return Libjvm{absl::StrCat("1.", jre.substr(0, jre.find_first_not_of("0123456789._"))), markers};
  }
  return Libjvm{legacy ? absl::StrCat(number->line() - 17, "u", number->parts[1]) : LeadingNumber(vm), markers};
}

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

// jstat and monitoring agents map other JVMs' files too, for reading. Each is named for its JVM's pid.
const MappedFile* FindOwnPerfData(ProcessView& process) {
  const std::optional<int> pid = process.ReadOwnPid();
  const MappedFile* writable = nullptr;
  for (const MappedFile& file : process.Mappings()) {
    if (!absl::StartsWith(BaseName(DirName(file.path)), "hsperfdata_")) continue;
    if (pid && file.writable && ParseInteger<int>(BaseName(file.path)) == pid) return &file;
    if (file.writable && writable == nullptr) writable = &file;
  }
  return writable;
}

PerfData ReadPerfData(ProcessView& process) {
  const MappedFile* file = FindOwnPerfData(process);
  if (file == nullptr || file->deleted) return {};
  const auto bytes = process.ReadFile(file->path, kMaxPerfDataBytes, "hsperfdata", ProcessView::Presence::kExpected);
  if (!bytes) return {};
  auto data = ParsePerfData(*bytes);
  if (!data.ok()) process.Report(data.status(), "hsperfdata");
  return std::move(data).value_or(PerfData());
}

void ApplyPerfData(const PerfData& perf, HotspotDetails& hotspot) {
  constexpr int kMaxCompilerThreads = 1024;
  if (perf.compiler_threads > 0 && perf.compiler_threads < kMaxCompilerThreads) {
    hotspot.compiler_threads = static_cast<int>(perf.compiler_threads.value_or(0));
  }
  if (absl::StrContains(perf.vm_version, "jvmci")) hotspot.options.compilers_tuned = true;
  for (const auto& [policy, collector] :
       {std::pair{"Copy:MSC", Collector::kSerial}, std::pair{"ParScav:MSC", Collector::kParallel},
        std::pair{"GarbageFirst", Collector::kG1}, std::pair{"ParNew:CMS", Collector::kCms}}) {
    if (perf.collector_policy == policy) hotspot.collector = collector;
  }
}

Runtime FindJavaVersion(ProcessView& process, const PerfData& perf, const MappedFile& file, const Libjvm& library) {
  Runtime runtime = MakeRuntime("jvm", CanonicalJavaVersion(perf.java_version), "hsperfdata");
  const auto is_exact = [&] {
    return ParseJavaVersion(runtime.version).value_or(Version()).given >= 3 && !runtime.version.empty();
  };
  const auto consider = [&](string_view version, const char* source) {
    if (ParseJavaVersion(version)) runtime = MakeRuntime("jvm", CanonicalJavaVersion(version), source);
  };
  if (!is_exact()) consider(library.version, "libjvm.so");
  if (!is_exact()) consider(JavaVersionIn(ReadReleaseFile(process, file)), "the release file");
  return runtime;
}

JavaOptions ReadHotspotOptions(const Launch& launch, JavaSources sources, Runtime& runtime) {
  const auto version = ParseJavaVersion(runtime.version);
  sources.variables = {"JAVA_TOOL_OPTIONS"};
  sources.since_java9 = !version || version->line() >= 9;
  JavaOptions options = ReadJavaOptions(launch, sources, runtime);
  // Java 8 ignores this variable and later versions obey it.
  const auto words = runtime.inputs.variables.find("JDK_JAVA_OPTIONS");
  if (!version && words != runtime.inputs.variables.end() && !words->second.empty()) runtime.overrides_unknown = true;
  return options;
}

}  // namespace

Detection DetectHotspot(ProcessView& process) {
  const MappedFile* libjvm = process.FindMapping({"libjvm.so"});
  if (libjvm == nullptr || FindLibj9vm(process) != nullptr) return {};
  const PerfData perf = ReadPerfData(process);
  const Libjvm library = process.Examine(*libjvm, ExamineLibjvm, "libjvm.so");
  Runtime runtime = FindJavaVersion(process, perf, *libjvm, library);
  const JavaSources sources{.launcher = LauncherOf(process), .recorded = perf.options};
  HotspotDetails hotspot{ReadHotspotOptions(ReadJavaLaunch(process), sources, runtime), library.markers};
  ApplyPerfData(perf, hotspot);
  runtime.details = Details::Of(hotspot);
  return {.runtime = std::move(runtime),
          .still_starting = !perf.ready,
          .started_unix_ms = perf.started_unix_ms,
          .addresses = FindInMemory<LocateHotspotCounts>(process, *libjvm)};
}

void ConfigureHotspot(const Launch& launch, Runtime& runtime) {
  HotspotDetails hotspot = runtime.details.As<HotspotDetails>();
  hotspot.options = ReadHotspotOptions(launch, SourcesOnPaper(hotspot.options), runtime);
  runtime.details = Details::Of(hotspot);
}

absl::StatusOr<Variables> LocateHotspotCounts(Elf& elf) {
  const std::vector<std::string> names = {"_ZN2os31_initial_active_processor_countE", "_ZN2os16_processor_countE",
                                          "ActiveProcessorCount"};
  ASSIGN_OR_RETURN(const auto symbols, elf.Internals(names));
  // The flag came later than the other two.
  Variables variables;
  for (const std::string& name : names) {
    if (!symbols.contains(name)) break;
    variables.push_back(elf.FromCodeBase(symbols.at(name)));
  }
  return variables.size() >= 2 && elf.IsZeroedData(symbols.at(names[0])) ? variables : Variables();
}

Observation ObserveHotspot(ProcessView& process, const Detected& jvm) {
  // None of these changes once it is set.
  if (jvm.addresses.empty() || jvm.observed.cpus_at_start) return jvm.observed;
  const auto at_start = ReadCount(process, jvm.addresses[0]);
  const auto configured = at_start ? ReadCount(process, jvm.addresses[1]) : std::nullopt;
  if (!configured) return {};
  const auto flag = jvm.addresses.size() > 2 ? ReadCount(process, jvm.addresses[2]) : std::nullopt;
  if (flag ? at_start != flag : at_start > configured) return {};
  // A program that embeds the JVM passes its options unseen. The flag then is the count for good.
  const bool flag_was_seen = jvm.runtime.override && jvm.runtime.override->cpus == flag;
  return {flag_was_seen ? std::nullopt : flag, at_start};
}

}  // namespace cpulens
