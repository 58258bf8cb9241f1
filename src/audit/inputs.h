// Recordings in the files, folders and pipes that a person names.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/fleet.h"
#include "model/recording.h"

namespace cpulens {

// Hands on each recording as it is read, so that only one is in memory. Returns what could not be used, which costs
// nothing else. A recording of a node without a name gets a `key` that only its copies have; else that is the name.
using RecordingTaker = std::function<void(const std::string& key, Recording)>;
std::vector<Missing> ReadRecordings(const std::vector<std::string>& paths, DetailsDecoder decode_details,
                                    const RecordingTaker& take);

}  // namespace cpulens
