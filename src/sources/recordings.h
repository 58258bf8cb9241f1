// Recordings in the files, folders and pipes that a person names.
#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <string>
#include <unordered_set>
#include <vector>

#include "model/recording.h"
#include "sources/source.h"

namespace cpulens {

struct Omissions {
  std::vector<Missing> missing;
  size_t unlisted = 0;  // Containers whose pods their index does not list.
};

inline size_t DigestOf(string_view text) { return std::hash<std::string_view>()({text.data(), text.size()}); }

// Leaves out the pods that an index does not list, and notes what the recording lacks.
using ListedPods = std::optional<std::unordered_set<std::string>>;
void KeepListed(const std::string& input, const ListedPods& pods, Recording& recording, Omissions& left_out);

// Hands on each recording as it is read, so that only one is in memory. What cannot be used costs nothing else. The
// order of `paths` makes no difference. `with_past` is as for RecordingDecoder.
using RecordingTaker = std::function<void(const RecordingSource&, Recording)>;
Omissions ReadRecordings(const std::vector<std::string>& paths, bool with_past, const RecordingTaker& take);

// The source of --audit.
SourceSummary ReadFleet(const std::vector<std::string>& paths, bool with_past, FactSink& sink);

}  // namespace cpulens
