// .NET: coreclr/pal/src/misc/cgroup.cpp and coreclr/utilcode/util.cpp.
#include <absl/strings/str_cat.h>

#include <algorithm>

#include "model/fields.h"
#include "runtimes/configuring.h"
#include "runtimes/counting.h"
#include "runtimes/detecting.h"

namespace cpulens {
namespace {

struct DotnetDetails {
  bool native_aot = false;  // Compiled ahead of time, which began with 7.
  bool operator==(const DotnetDetails&) const = default;
};
CPULENS_FIELDS(DotnetDetails, native_aot)

struct DotnetBinary {
  bool found = false;
  std::string version;
  DotnetDetails details;
};

// "10.0.1226.42308" is 10.0.12. .NET Core 3 has file versions of 4.700.
std::string DotnetRelease(string_view file_version) {
  const auto version = ParseVersion(file_version);
  if (!version || version->given < 3) return "";
  if (version->line() < 5) return "3";
  return absl::StrCat(version->parts[0], ".", version->parts[1], ".", version->parts[2] / 100);
}

absl::StatusOr<DotnetBinary> ExamineCoreclr(Elf& elf) {
  const auto file_version = FindVersion(elf, "@(#)Version ");
  if (!file_version.ok()) return file_version.status();
  return DotnetBinary{true, DotnetRelease(*file_version)};
}

absl::StatusOr<DotnetBinary> ExamineSelfContained(Elf& elf) {
  const auto exports = elf.Exports({"DotNetRuntimeInfo", "DotNetRuntimeDebugHeader"});
  if (!exports.ok()) return exports.status();
  if (exports->contains("DotNetRuntimeInfo")) return ExamineCoreclr(elf);
  return exports->empty() ? DotnetBinary() : DotnetBinary{.found = true, .details = {.native_aot = true}};
}

std::optional<int> ParseProcessorCount(string_view text) {
  constexpr int kMostProcessorCount = 65535;
  const auto count = ParseLeadingCount(text);
  return count <= kMostProcessorCount ? count : std::nullopt;
}

void ConfigureDotnet(const Launch& launch, Runtime& runtime) {
  const char* variable = launch.Env("DOTNET_PROCESSOR_COUNT") ? "DOTNET_PROCESSOR_COUNT" : "COMPlus_PROCESSOR_COUNT";
  OverrideFromEnv(launch, variable, runtime, ParseProcessorCount);
}

Detection DetectDotnet(ProcessView& process) {
  DotnetBinary binary = process.ExamineExecutable(ExamineSelfContained);
  const MappedFile* library = process.FindMapping({"libcoreclr.so"});
  if (library == nullptr && !binary.found) return {};
  Runtime runtime =
      MakeRuntime("dotnet", library != nullptr ? NumberAfter(library->path, "Microsoft.NETCore.App/") : "",
                  "its framework's directory");
  if (runtime.version.empty()) {
    if (library != nullptr) binary = process.Examine(*library, ExamineCoreclr, "libcoreclr.so");
    runtime = MakeRuntime("dotnet", binary.version, "its runtime's file version");
    runtime.details = Details::Of(binary.details);
  }
  ConfigureDotnet(process.ReadLaunch(), runtime);
  return {std::move(runtime)};
}

Answer CountDotnet(const Runtime& runtime, Version version, const Settings& settings) {
  if (runtime.details.As<DotnetDetails>().native_aot) version = std::max(version, Version(7));
  if (version < Version(3)) return {std::nullopt, Cause::kUnknown, "cpulens has no rule for .NET before 3.0."};
  if (auto answer = version >= Version(6) ? CountOverride(runtime) : std::nullopt) return *std::move(answer);
  if (version >= Version(3, 1) && version < Version(3, 1, 2)) {
    return CountAffinity(settings, ".NET 3.1.0 and 3.1.1 ignore the quota");
  }
  if (version < Version(5) && settings.limits.cgroup == CgroupVersion::kV2) {
    return CountAffinity(settings, ".NET before 5 does not know cgroup v2");
  }
  const auto quota = settings.OwnQuota();
  return quota ? CountQuota(settings, *quota, quota->RoundedUp(), "up") : CountWithoutQuota(settings);
}

Prediction PredictDotnet(const Runtime& runtime, const Version& version, const Settings& settings) {
  return Conclude("dotnet-quota", "Environment.ProcessorCount", Timing::kAtStart,
                  CountDotnet(runtime, version, settings));
}

std::vector<std::string> SizedByDotnet(const Runtime& /*runtime*/, int cpus) {
  return {absl::StrCat("thread pool minimum of ", cpus),
          absl::StrCat("up to ", Counted(cpus, "heap"), " under Server GC")};
}

Fix AdviseDotnet(const Runtime& runtime, Target target) {
  const SetEnv count = CountInEnv("DOTNET_PROCESSOR_COUNT", target);
  const auto version = ParseVersion(runtime.version);
  if (!version || *version >= Version(6)) return {{count}};
  return {{Upgrade{".NET 6", "this version's count cannot be set"}, count}};
}

}  // namespace

RuntimeKind DotnetKind() {
  return {.names = {"dotnet", ".NET", {".net"}},
          .releases = {.examples = {"8.0.15"}, .newest_tested = 10, .stretches = {3, {3, 1}, {3, 1, 2}, 5, 6}},
          .processes = {.idle_pools = {".NET T"}},  // The thread pool grows with the work.
          .decode_details = DecodeDetailsAs<DotnetDetails>,
          .detect = DetectDotnet,
          .configure = ConfigureDotnet,
          .predict = PredictDotnet,
          .sized = SizedByDotnet,
          .advise = AdviseDotnet};
}

}  // namespace cpulens
