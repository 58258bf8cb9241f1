// The table of runtimes.
#pragma once

#include <string>
#include <vector>

#include "runtimes/kind.h"

namespace cpulens {

const std::vector<RuntimeKind>& AllKinds();

// Throws std::out_of_range for a name that is not in the table. None gets past DecodeDetails or ParseRuntime.
const RuntimeKind& KindOf(string_view id);
inline const RuntimeKind& KindOf(const Runtime& runtime) { return KindOf(runtime.name); }

// A DetailsDecoder.
Details DecodeDetails(const std::string& runtime, const JsonIn* fields);

// What all kinds find in one process.
struct Detections {
  std::vector<Detected> found;
  bool still_starting = false;
};
Detections Detect(ProcessView& process);

// "JVM 11.0.15", "Go of unknown version".
std::string Describe(const Runtime& runtime);

}  // namespace cpulens
