// Recordings in the files, folders and pipes that a person names.
#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <string>
#include <vector>

#include "model/recording.h"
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

// The latest recording of one node. Of several nodes, `node_name` chooses one.
absl::StatusOr<Recording> ReadReplay(const std::vector<std::string>& paths, const std::string& node_name);

}  // namespace cpulens
