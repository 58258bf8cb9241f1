// The replicas of one workload's container, and their row.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/verdict.h"

namespace cpulens {

// A replica's part of the window of --since.
struct Stay {
  std::optional<absl::Time> started;
  absl::Duration from, to;  // Counted from its recording, since nodes are not recorded at one time.
  std::optional<WorstStep> worst;
};

// The little that is kept of each container.
struct Replica {
  std::string pod;
  Harm harm;
  std::optional<Load> load;
  size_t recording = 0;  // Its digest.
  int threads = 0;
  std::shared_ptr<const Stay> stay;  // Null without --since.
};

// By harm, and then by name. Two clusters can have the same names.
bool IsWorse(const Replica& replica, const Replica& than);

// The replicas of a row that have one verdict and, if they have findings, are set up alike.
struct Cohort {
  Verdict verdict;
  std::shared_ptr<Example> example;  // Null without findings, unless other replicas may bring one.
  std::vector<Replica*> replicas;
  std::vector<const std::string*> nodes;  // The first few on which one of them runs.
};

// Fills in all but the row's names. REQUIRES: each cohort has a replica.
void SumUp(const std::vector<const Cohort*>& cohorts, const std::optional<WhatIf>& what_if, WorkloadRow& row);

}  // namespace cpulens
