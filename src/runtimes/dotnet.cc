// .NET: coreclr/pal/src/misc/cgroup.cpp and coreclr/utilcode/util.cpp.
#include <absl/strings/str_cat.h>

#include <algorithm>

#include "runtimes/counting.h"
#include "runtimes/rules.h"

namespace cpulens {
namespace {

void ConfigureDotnet(const Launch& launch, Runtime& runtime) {
  constexpr int kMostProcessorCount = 65535;
  const char* variable = launch.Env("DOTNET_PROCESSOR_COUNT") ? "DOTNET_PROCESSOR_COUNT" : "COMPlus_PROCESSOR_COUNT";
  const auto count = ParseLeadingCount(launch.Env(variable));
  if (count && *count <= kMostProcessorCount) runtime.override = {*count, variable, "the environment"};
  runtime.overrides_unknown = !launch.env_known;
}

Answer CountDotnet(const Runtime& runtime, Version version, const Settings& settings) {
  if (runtime.Has(trait::kNativeAot)) version = std::max(version, Version(7));
  if (version < Version(3)) return {std::nullopt, Basis::kUnknown, "cpulens has no rule for .NET before 3.0."};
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

Advice AdviseDotnet(const Runtime& runtime, int cpus) {
  const auto version = ParseVersion(runtime.version);
  const std::string fix = SetEnvFix("DOTNET_PROCESSOR_COUNT", absl::StrCat(cpus));
  if (!version || *version >= Version(6)) return {fix, ""};
  return {absl::StrCat("Upgrade to .NET 6 or later: this version's count cannot be set. Then:\n", fix), ""};
}

}  // namespace

Rule DotnetRule() {
  return {.name = "dotnet",
          .title = ".NET",
          .example_version = "8.0.15",
          .pools = Pools::kAlways,
          .idle_threads = 0,
          .newest_tested = 10,
          .stretches = {3, {3, 1}, {3, 1, 2}, 5, 6},
          .configure = ConfigureDotnet,
          .predict =
              [](const Runtime& runtime, const Version& version, const Settings& settings) {
                return Conclude("dotnet-quota", "Environment.ProcessorCount", Timing::kAtStart,
                                CountDotnet(runtime, version, settings));
              },
          .advise = AdviseDotnet,
          .sized =
              [](const Runtime&, int cpus) {
                return std::vector<std::string>{absl::StrCat("thread pool minimum of ", cpus),
                                                absl::StrCat("up to ", Counted(cpus, "heap"), " under Server GC")};
              }};
}

}  // namespace cpulens
