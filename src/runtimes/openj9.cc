// Eclipse OMR: port/unix/omrsysinfo.c. The version is OpenJ9's own, such as 0.43.0.
#include <absl/strings/str_cat.h>

#include <algorithm>

#include "runtimes/counting.h"
#include "runtimes/java_options.h"
#include "runtimes/rules.h"

namespace cpulens {
namespace {

Answer CountOpenJ9(const Runtime& runtime, const Version& version, const Settings& settings) {
  if (auto answer = CountOverride(runtime)) return *std::move(answer);
  if (runtime.Trait(trait::kContainerSupport).value_or(version >= Version(0, 11) ? 1 : 0) == 0) {
    return CountAffinity(settings, "Container support is off");
  }
  if (settings.limits.cgroup == CgroupVersion::kV2 && version < Version(0, 33)) {
    return CountAffinity(settings, "OpenJ9 before 0.33 does not know cgroup v2");
  }
  if (settings.limits.cgroup == CgroupVersion::kV1 && settings.view.visible_ancestors > 0) {
    // Which directory it reads then depends on whether it takes itself to be in a container.
    if (settings.OwnQuota() != settings.limits.QuotaAt(settings.view.visible_ancestors)) {
      return {std::nullopt, Basis::kUnknown,
              "With more than its own cgroup mounted, it may or may not find its quota."};
    }
  }
  const auto quota = settings.OwnQuota();
  if (!quota) return CountWithoutQuota(settings);
  return CountQuota(settings, *quota, std::max(1, quota->RoundedToNearest()), "it");
}

}  // namespace

Rule OpenJ9Rule() {
  return {.name = "openj9",
          .title = "OpenJ9",
          .example_version = "0.43.0",
          .pools = Pools::kAlways,
          .idle_threads = 0,
          .newest_tested = {0, 61},
          .stretches = {{0, 11}, {0, 33}},
          .configure =
              [](const Launch& launch, Runtime& runtime) {
                ConfigureJava(launch, {"JAVA_TOOL_OPTIONS", "OPENJ9_JAVA_OPTIONS", "IBM_JAVA_OPTIONS"},
                              launch.Build("java") != "8", runtime);
              },
          .predict =
              [](const Runtime& runtime, const Version& version, const Settings& settings) {
                return Conclude("openj9-quota", "Runtime.availableProcessors", Timing::kEveryCall,
                                CountOpenJ9(runtime, version, settings));
              },
          .advise =
              [](const Runtime& runtime, int cpus) {
                return Advice{ActiveProcessorCountFix(runtime, cpus), ""};
              },
          .sized =
              [](const Runtime& runtime, int cpus) {
                return std::vector<std::string>{
                    Counted(std::min(cpus, 64), "GC thread"),
                    absl::StrCat("ForkJoin pool of ", runtime.Trait(trait::kForkJoin).value_or(std::max(1, cpus - 1)))};
              }};
}

}  // namespace cpulens
