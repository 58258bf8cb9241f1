// Which recordings show what runs now, where some are old or several have one node's name.
#pragma once

#include <string>
#include <vector>

#include "pipeline/row.h"
#include "sources/source.h"

namespace cpulens {

// What an audit keeps of one recording.
struct RecordedNode {
  struct Container {
    const std::string* row = nullptr;  // Its namespace, workload and name, each on its own line.
    Cohort* cohort = nullptr;
    Replica replica;
  };
  RecordingSource source;
  Result::Node summary;  // Without its counts.
  std::string boot_id;
  absl::Time booted;
  Recording::Scope scope = Recording::Scope::kNode;
  std::vector<Container> containers;
};

// One for each node, by name, with the containers that count. What does not count is named in `missing`. The order of
// `recordings` makes no difference.
std::vector<RecordedNode> KeepCurrent(std::vector<RecordedNode> recordings, std::vector<Missing>& missing);

}  // namespace cpulens
