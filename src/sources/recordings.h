// Recordings in the files, folders and pipes that a person names.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sources/source.h"

namespace cpulens {

struct Omissions {
  std::vector<Missing> missing;
  size_t unlisted = 0;  // Containers whose pods their index does not list.
};

// Hands on each recording as it is read, so that only one is in memory. What cannot be used costs nothing else. The
// order of `paths` makes no difference.
using RecordingTaker = std::function<void(const RecordingSource&, Recording)>;
Omissions ReadRecordings(const std::vector<std::string>& paths, const RecordingTaker& take);

// The source of --audit.
SourceSummary ReadFleet(const std::vector<std::string>& paths, FactSink& sink);

}  // namespace cpulens
