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
// order of `paths` makes no difference. `with_past` is as for RecordingDecoder.
using RecordingTaker = std::function<void(const RecordingSource&, Recording)>;
Omissions ReadRecordings(const std::vector<std::string>& paths, bool with_past, const RecordingTaker& take);

// The source of --audit.
SourceSummary ReadFleet(const std::vector<std::string>& paths, bool with_past, FactSink& sink);

// The latest recording of one node. Of several nodes, `node_name` chooses one, or else `pod` does: the node on which
// the pod of that name, or namespace and name, ran last.
absl::StatusOr<Recording> ReadReplay(const std::vector<std::string>& paths, const std::string& node_name,
                                     const std::optional<std::string>& pod);

}  // namespace cpulens
