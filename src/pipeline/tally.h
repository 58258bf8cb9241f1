#pragma once

#include <list>
#include <map>
#include <string>
#include <vector>

#include "model/recording.h"
#include "pipeline/current.h"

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

  void Add(const RecordingSource& source, Recording recording);

  Fleet Finish() &&;

 private:
  // The example is of the worst replica that was read, even if its recording does not count: which ones do is known
  // only at the end, and the others of the cohort have the same words.
  struct Sampled {
    Cohort cohort;
    Replica sample;
  };

  RecordedNode::Container AddContainer(Recording::Container container, const Recording& recording, size_t digest);

  const Options options_;
  Examples examples_;
  std::vector<RecordedNode> recordings_;
  std::map<std::string, std::list<Sampled>> rows_;  // By namespace, workload and container, each on its own line.
};

}  // namespace cpulens
