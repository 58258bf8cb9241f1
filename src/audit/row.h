// The replicas of one workload's container, and their row.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "audit/examples.h"
#include "audit/verdict.h"

namespace cpulens {

// The little that is kept of each container.
struct Replica {
  std::string pod;
  Harm harm;
  std::optional<Load> load;
};

// By harm, and then by name.
bool IsWorse(const Harm& harm, const std::string& pod, const Harm& than, const std::string& than_pod);

// The replicas of a row that have one verdict.
struct Cohort {
  Verdict verdict;
  std::shared_ptr<Example> example;  // Null without findings.
  std::vector<const Replica*> replicas;
};

// Fills in all but the row's names. REQUIRES: each cohort has a replica.
void SumUp(const std::vector<const Cohort*>& cohorts, const Judge& judge, bool what_if, FleetRow& row);

}  // namespace cpulens
