// Compares a stored report with the one that an audit gives now. Each is the value of the key "report".
#pragma once

#include <absl/time/time.h>

#include <nlohmann/json.hpp>
#include <set>
#include <string>
#include <vector>

namespace cpulens {

// A finding of a report, which must outlive it.
struct ReportedFinding {
  const nlohmann::json* container = nullptr;
  const nlohmann::json* finding = nullptr;

  bool WasSeenOn(const std::set<std::string>& nodes) const;
};

// Those of `report` that `other` lacks. Either may be null.
std::vector<ReportedFinding> FindingsOnlyIn(const nlohmann::json& report, const nlohmann::json& other);

// Puts a stored finding into `fresh`.
void CarryOver(const ReportedFinding& stored, nlohmann::json& fresh);

// Gives the findings of `fresh` the time at which they were first seen, and those of their nodes that are `missing`
// now.
void KeepHistory(const nlohmann::json& stored, const std::set<std::string>& missing, nlohmann::json& fresh);

absl::Duration TimeSinceWrite(const nlohmann::json& stored, absl::Time now);

// What follows the load, its words included, waits for an hour. So does the number of replicas while one of the
// report's nodes is missing.
bool IsWorthWriting(const nlohmann::json& stored, const nlohmann::json& fresh, const std::set<std::string>& missing,
                    absl::Time now);

}  // namespace cpulens
