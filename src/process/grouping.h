#pragma once

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "model/process_facts.h"
#include "process/records.h"

namespace cpulens {

struct Grouping {
  // One for each set of processes that count alike; kMaxRuntimes and one more at most.
  std::vector<DetectedRuntime> detected_runtimes;
  std::map<int, std::vector<size_t>> member_of;  // By pid.
  std::set<int> skipped;

  std::vector<Pool::Owner> OwnersOf(int pid) const;
};

Grouping GroupRuntimes(const ProcessRecords& records, const std::function<bool(int pid)>& skip);

}  // namespace cpulens
