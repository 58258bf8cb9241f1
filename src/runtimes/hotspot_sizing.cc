// What HotSpot's ergonomics make of the count at start.
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <array>
#include <bit>

#include "runtimes/counting.h"
#include "runtimes/hotspot.h"
#include "runtimes/java_options.h"

namespace cpulens {
namespace {

int Log2(int value) { return static_cast<int>(std::bit_width(static_cast<unsigned>(std::max(value, 1)))) - 1; }

int CompilerThreads(int cpus) { return std::max(Log2(cpus) * Log2(Log2(cpus)) * 3 / 2, 2); }

int GcThreads(int cpus) { return cpus <= 8 ? cpus : 8 + 5 * (cpus - 8) / 8; }

std::string DescribeCollector(const Runtime& runtime, int cpus) {
  constexpr std::array kNames = {"Serial", "Parallel", "G1", "CMS", "Z", "Shenandoah"};
  const auto version = ParseJavaVersion(runtime.version);
  const int line = version ? version->line() : 0;
  const int known = runtime.Trait(trait::kCollector).value_or(0);
  Collector collector = line == 8 ? Collector::kParallel : Collector::kG1;
  const bool chosen = known >= 1 && known <= static_cast<int>(kNames.size());
  const bool small_machines_differ = line < 27;
  if (chosen) {
    collector = static_cast<Collector>(known);
  } else if (cpus < 2 && small_machines_differ) {
    collector = Collector::kSerial;
  }
  std::string text = absl::StrCat(kNames.at(static_cast<size_t>(collector) - 1), " GC");
  if (collector == Collector::kSerial) return text;
  // Z and Shenandoah size their threads in ways of their own, which vary by release.
  if (collector != Collector::kZ && collector != Collector::kShenandoah) {
    absl::StrAppend(&text, " with ", Counted(runtime.Trait(trait::kGcThreads).value_or(GcThreads(cpus)), "thread"));
  }
  return chosen || !small_machines_differ ? text : absl::StrCat(text, " (Serial GC below 1792 MiB)");
}

}  // namespace

std::optional<CpuRange> StartRangeFromCompilerThreads(const Runtime& runtime, int online_cpus) {
  const auto threads = runtime.Trait(trait::kCompilerThreads);
  if (!threads || runtime.Has(trait::kCompilersTuned) || runtime.override || runtime.overrides_unknown) {
    return std::nullopt;
  }
  // The number changes only at powers of two, and is the same for 1 to 3.
  std::optional<CpuRange> range;
  for (int least = 1; least <= online_cpus; least *= 2) {
    if (CompilerThreads(least) != *threads) continue;
    range = CpuRange{range ? range->least : least, std::min(2 * least - 1, online_cpus)};
  }
  return range;
}

std::vector<std::string> HotspotSized(const Runtime& runtime, int cpus) {
  std::vector<std::string> sized = {DescribeCollector(runtime, cpus)};
  sized.push_back(absl::StrCat("ForkJoin pool of ", runtime.Trait(trait::kForkJoin).value_or(std::max(1, cpus - 1))));
  if (!runtime.Has(trait::kCompilersTuned)) sized.push_back(Counted(CompilerThreads(cpus), "compiler thread"));
  return sized;
}

}  // namespace cpulens
