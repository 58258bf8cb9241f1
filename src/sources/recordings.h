// Recordings in the files, folders and pipes that a person names.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/fleet.h"
#include "model/recording.h"

namespace cpulens {

struct RecordingSource {
  std::string input;  // For people.
  size_t digest = 0;  // Only its copies have the same.
};

struct Omissions {
  std::vector<Missing> missing;
  size_t unlisted = 0;  // Containers whose pods their index does not list.
};

// Hands on each recording as it is read, so that only one is in memory. What cannot be used costs nothing else. The
// order of `paths` makes no difference.
using RecordingTaker = std::function<void(const RecordingSource&, Recording)>;
Omissions ReadRecordings(const std::vector<std::string>& paths, DetailsDecoder decode_details,
                         const RecordingTaker& take);

}  // namespace cpulens
