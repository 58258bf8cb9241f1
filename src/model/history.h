// A container's limits over time, and what its runtimes started under.
#pragma once

#include <absl/algorithm/container.h>
#include <absl/time/time.h>

#include <optional>
#include <string>
#include <vector>

#include "model/limits.h"
#include "model/load_history.h"
#include "model/process_facts.h"

namespace cpulens {

inline constexpr size_t kMaxMoments = 64;

// The limits from one time on.
struct Moment {
  absl::Time time;
  Limits limits;
  bool seen_live = false;  // Else the change came at some time before, and a rescan found it.
  bool operator==(const Moment&) const = default;
};

// The one that held for most of the interval, or else the first. Nothing if that may be one of those `dropped`.
std::optional<size_t> MomentDuring(const std::vector<Moment>& timeline, uint64_t dropped, Interval interval);

// When `part` of its limits last changed. Nothing if it never did.
std::optional<absl::Time> LastChangeOf(const std::vector<Moment>& timeline, const auto& part) {
  for (size_t i = timeline.size(); i-- > 1;) {
    if (part(timeline[i].limits) != part(timeline[i - 1].limits)) return timeline[i].time;
  }
  return std::nullopt;
}

// What a runtime started under. These are inputs: the counts are worked out anew by whichever release reads them.
struct RuntimeStart {
  std::string runtime;
  ProcessId process;
  absl::Time time;
  bool observed = false;
  Limits limits;
  std::optional<int> pinned_cpus;
  uint64_t changes = 0;  // Of its count.
  std::optional<int> last_cpus;
  bool doubted = false;  // It is not observed, and the limits were being written around that time.
  bool operator==(const RuntimeStart&) const = default;
};

// Null if there is none. It is const if `starts` is.
auto* FindStart(auto& starts, const std::string& runtime, const ProcessId& process) {
  const auto found = absl::c_find_if(
      starts, [&](const RuntimeStart& start) { return start.runtime == runtime && start.process == process; });
  return found == starts.end() ? nullptr : &*found;
}

struct History {
  std::vector<Moment> timeline;  // The first, and the latest ones up to kMaxMoments.
  uint64_t moments_dropped = 0;
  std::vector<RuntimeStart> starts;

  // With every time later by so much.
  History Shifted(absl::Duration by) const {
    History shifted = *this;
    for (Moment& moment : shifted.timeline) moment.time += by;
    for (RuntimeStart& start : shifted.starts) start.time += by;
    return shifted;
  }
  bool operator==(const History&) const = default;
};

}  // namespace cpulens
