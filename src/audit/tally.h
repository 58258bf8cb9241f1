#pragma once

#include <list>
#include <map>
#include <string>
#include <vector>

#include "audit/row.h"
#include "model/recording.h"

namespace cpulens {

// Takes recordings one at a time, and keeps only a few numbers of each container.
class Tally {
 public:
  struct Options {
    Judge judge;
    std::optional<Millicpus> slot_size;
    bool what_if = false;
  };
  explicit Tally(Options options) : options_(std::move(options)) {}

  // Of the recordings with one key, the latest counts.
  void Add(const std::string& key, Recording recording);

  Fleet Finish() &&;

 private:
  // A cohort, and the replica that its example came from.
  struct Sampled {
    Cohort cohort;
    const FleetNode* node = nullptr;  // Null if there is none, or its recording was replaced.
    std::string pod;
    Harm harm;
  };

  struct Node {
    FleetNode summary;
    std::vector<std::pair<Sampled*, Replica>> replicas;
  };

  void AddContainer(Recording::Container container, const NodeTraits& traits, Node& node);

  const Options options_;
  Examples examples_;
  std::map<std::string, Node> nodes_;
  std::map<std::string, std::list<Sampled>> rows_;  // By namespace, workload and container, each on its own line.
};

}  // namespace cpulens
