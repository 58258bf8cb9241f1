#pragma once

#include <functional>
#include <vector>

#include "model/probe.h"
#include "process/records.h"

namespace cpulens {

// One sighting for each set of processes that count alike, and one more than kMostRuntimes at most.
std::vector<Sighting> GroupSightings(const ProcessRecords& records, const std::function<bool(int pid)>& skip);

}  // namespace cpulens
