// HotSpot's kind, and its advice.
#include "runtimes/java/hotspot.h"

#include <absl/strings/str_cat.h>

namespace cpulens {
namespace {

// A second JVM in the container has the first one's environment, but not its command line.
std::string CountingFlags(const Runtime& runtime) {
  const JavaOptions& options = runtime.details.As<HotspotDetails>().options;
  std::string flags;
  if (runtime.override && !runtime.override->from_environment) {
    absl::StrAppend(&flags, "-XX:ActiveProcessorCount=", runtime.override->cpus, " ");
  }
  for (const auto& [on, flag] : {std::pair{options.container_support, "UseContainerSupport"},
                                 std::pair{options.use_shares, "UseContainerCpuShares"},
                                 std::pair{options.prefer_quota, "PreferContainerQuotaForCPUCount"}}) {
    if (on) absl::StrAppend(&flags, *on ? "-XX:+" : "-XX:-", flag, " ");
  }
  return flags;
}

std::string ConfirmHotspot(const Runtime& runtime) {
  const auto version = ParseJavaVersion(runtime.version);
  return absl::StrCat("java ", CountingFlags(runtime),
                      version && version->line() >= 9
                          ? "-Xlog:os=debug -version | grep 'active processor'"
                          : "-XX:+UseParallelGC -XX:+PrintFlagsFinal -version | grep ParallelGCThreads");
}

Fix AdviseHotspot(const Runtime& runtime, Target target) {
  const JavaOptions& options = runtime.details.As<HotspotDetails>().options;
  const auto version = ParseJavaVersion(runtime.version);
  Fix fix;
  if (version && version->exact() && !HasContainerSupport(runtime, *version)) {
    fix.edits = {
        Upgrade{"8u372", "this version has no -XX:ActiveProcessorCount", "size the pools"},
        AddToolOptions(options, absl::StrCat("-XX:ParallelGCThreads=", target.cpus,
                                             " -Djava.util.concurrent.ForkJoinPool.common.parallelism=", target.cpus))};
  } else {
    fix.edits = {SetActiveProcessorCount(runtime, options, target.cpus)};
    if (target.cpus == 1 && options.collector == Collector::kG1) {
      fix.cautions = {"With 1 CPU the default is Serial GC; -XX:+UseG1GC keeps G1."};
    }
  }
  if (target.shares_read_as_unset) fix.alternatives = {"set a CPU limit, which this JVM prefers to shares"};
  return fix;
}

void ForgetHotspotRun(Runtime& runtime) {
  HotspotDetails hotspot = runtime.details.As<HotspotDetails>();
  hotspot.compiler_threads.reset();
  hotspot.options.collector.reset();
  runtime.details = Details::Of(hotspot);
}

}  // namespace

RuntimeKind HotspotKind() {
  const std::vector<Version> stretches = {8,           {8, 0, 131}, {8, 0, 191}, {8, 0, 372}, {8, 0, 382}, 9,
                                          10,          11,          {11, 0, 16}, {11, 0, 17}, {11, 0, 20}, {11, 0, 30},
                                          {11, 0, 32}, 12,          15,          {17, 0, 5},  {17, 0, 18}, {17, 0, 21},
                                          18,          {18, 0, 2},  20,          21,          {21, 0, 7},  {21, 0, 9},
                                          {21, 0, 10}, 22,          24,          {24, 0, 1},  {24, 0, 2},  25};
  return {.names = {"jvm", "JVM", {"java", "hotspot", "jdk", "openjdk"}},
          .releases = {.examples = {"17.0.8", "8u212", "1.8.0_212"},
                       .newest_tested = 25,
                       .stretches = stretches,
                       .parse = ParseJavaVersion},
          .decode_details = DecodeDetailsAs<HotspotDetails>,
          .search = Search::kEverywhere,
          .detect = DetectHotspot,
          .observe = ObserveHotspot,
          .start_evidence = StartFromCompilerThreads,
          .forget_run = ForgetHotspotRun,
          .configure = ConfigureHotspot,
          .predict = PredictHotspot,
          .sized = SizedByHotspot,
          .advise = AdviseHotspot,
          .confirm = ConfirmHotspot};
}

}  // namespace cpulens
