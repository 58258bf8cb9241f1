#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <optional>
#include <string>

#include "host/text.h"

namespace cpulens {

inline constexpr size_t kMaxPerfDataBytes = 2 << 20;  // HotSpot's own upper bound.

// From HotSpot's /tmp/hsperfdata_<user>/<pid>.
struct PerfData {
  bool ready = false;  // False while the JVM is still starting.
  std::string java_version;
  std::string vm_version;
  std::string collector_policy;
  std::optional<std::string> options;  // Nothing if HotSpot cut them short. They can hold secrets.
  std::optional<int64_t> compiler_threads;
  std::optional<int64_t> started_unix_ms;
};

absl::StatusOr<PerfData> ParsePerfData(string_view bytes);

}  // namespace cpulens
