// One node's recording, out of many.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sources/recordings.h"

namespace cpulens {

// Keeps the latest recording of one node. Of several nodes, `node_name` chooses one, or else `pod` does: the node on
// which the pod of that name, or namespace and name, ran last.
class NodeChooser {
 public:
  NodeChooser(std::string node_name, std::optional<std::string> pod)
      : node_name_(std::move(node_name)), pod_(std::move(pod)) {}

  void Take(const RecordingSource& source, Recording recording);
  bool empty() const { return nodes_.empty(); }
  bool HasPod() const;
  absl::StatusOr<Recording> Choose() &&;  // REQUIRES: it is not empty.

 private:
  // What is kept of the recordings that have one node's name.
  struct Namesakes {
    std::map<size_t, Missing> all;  // By their digests.
    std::pair<absl::Time, size_t> latest{absl::InfinitePast(), 0};
    std::optional<absl::Time> last_run;  // Of the pod, in the latest.
    std::optional<Recording> recording;  // The latest, if it may be chosen.
  };

  absl::StatusOr<Namesakes*> ChooseNode();

  const std::string node_name_;
  const std::optional<std::string> pod_;
  std::map<std::string, Namesakes> nodes_;
};

// The source of --replay.
absl::StatusOr<Recording> ReadReplay(const std::vector<std::string>& paths, const std::string& node_name,
                                     const std::optional<std::string>& pod);

}  // namespace cpulens
