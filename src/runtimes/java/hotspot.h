// What HotSpot's own files share.
#pragma once

#include <optional>

#include "runtimes/detecting.h"
#include "runtimes/java/options.h"

namespace cpulens {

// Which strings libjvm.so has. They overrule the version, so that vendors' backports count.
struct HotspotMarkers {
  bool containers = false;
  bool v2 = false;
  bool prefer_flag = false;
  bool shares_flag = false;
  bool optional_cpuset = false;
  bool controllers_file = false;
  bool ancestors = false;
  bool operator==(const HotspotMarkers&) const = default;
};
CPULENS_FIELDS(HotspotMarkers, containers, v2, prefer_flag, shares_flag, optional_cpuset, controllers_file, ancestors)

struct HotspotDetails {
  JavaOptions options;
  std::optional<HotspotMarkers> markers;
  std::optional<int> compiler_threads;  // sun.ci.threads.
  std::optional<Collector> collector;   // The one in use, where hsperfdata tells.
  bool operator==(const HotspotDetails&) const = default;
};
CPULENS_FIELDS(HotspotDetails, options, markers, compiler_threads, collector)

// hotspot_detect.cc
Detection DetectHotspot(ProcessView& process);
void ConfigureHotspot(const Launch& launch, Runtime& runtime);
absl::StatusOr<Variables> LocateHotspotCounts(Elf& elf);
Observation ObserveHotspot(ProcessView& process, const Detected& jvm);

// hotspot_rule.cc
Prediction PredictHotspot(const Runtime& runtime, const Version& version, const Settings& settings);
bool HasContainerSupport(const Runtime& runtime, const Version& version);
bool SeesItsLimits(const Prediction& rule);  // That of memory included.

// hotspot_sizing.cc
std::vector<std::string> SizedByHotspot(const Runtime& runtime, int cpus);

std::optional<std::string> WarnOfSerialGc(const Start& now, const Start& fixed);

// The start counts, up to `online_cpus`, that give the number of compiler threads this JVM recorded.
std::optional<StartEvidence> StartFromCompilerThreads(const Runtime& runtime, int online_cpus);

}  // namespace cpulens
