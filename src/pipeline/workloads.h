#pragma once

#include <list>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/recording.h"
#include "pipeline/chart_sum.h"
#include "pipeline/current.h"

namespace cpulens {

// Groups containers into one row for each workload and container name. It takes recordings one at a time, and keeps
// only a few numbers of each container.
class WorkloadGrouper {
 public:
  WorkloadGrouper(std::optional<WhatIf> change, std::optional<absl::Duration> since, bool with_charts)
      : change_(std::move(change)), since_(since), with_charts_(with_charts) {}

  void Add(const RecordingSource& source, Result::Node node, Recording recording);

  // Adds the nodes and rows by name, and the recordings that do not count.
  void Finish(Result& result) &&;

 private:
  // The example is of the worst replica that was read, even if its recording does not count: which ones do is known
  // only at the end, and the others of the cohort have the same words.
  struct Sampled {
    Cohort cohort;
    Replica sample;
  };
  struct Place {
    const std::string* row;
    Sampled* sampled;
  };

  RecordedNode::Container AddContainer(Recording::Container container, const Recording& recording,
                                       const Question& question, size_t digest);
  void ComparePools(std::list<Sampled>& row);

  const std::optional<WhatIf> change_;
  const std::optional<absl::Duration> since_;
  const bool with_charts_;
  Examples examples_;
  std::vector<RecordedNode> recordings_;
  std::map<std::string, std::list<Sampled>> rows_;  // By RowOf, as is the next.
  std::map<std::string, ChartSum> charts_;          // They are means, so a recording that does not count does no harm.
  std::unordered_multimap<size_t, Place> by_hash_;  // Of its row, verdict and setup.
};

}  // namespace cpulens
