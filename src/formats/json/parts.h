// What the JSON reports share. Keys may be added, never renamed or removed.
#pragma once

#include <optional>
#include <string>

#include "formats/edit_data.h"
#include "formats/format.h"

namespace cpulens {

inline constexpr int kSchema = 1;

Json Amount(std::optional<double> value);  // 8 rather than 8.0.
Json RoundedAmount(std::optional<double> value);
Json MilliAmount(std::optional<Millicpus> cpus);
Json TextOrNull(const std::string& text);

Json FindingJson(const Finding& finding, const std::string& confirm);
// `container` is null for one that does not run.
Json FindingsJson(const std::vector<Finding>& findings, const Identity* container, const Workload& workload = {});

// `name` where the replicas agree, and `range_name` where any has a value.
void AddSpread(const Spread& spread, const char* name, const char* range_name, Json& object);

Json LoadJson(const std::optional<Load>& load);
Json TimeJson(std::optional<absl::Time> time);
void AddWindow(const WindowSummary& window, Json& object);
Json CoverageJson(const Result::Node& node);
Json NodeJson(const NodeReport& node);

Json WorkloadJson(const WorkloadRow& row);
void WriteWorkloadsJson(const Result& result, Writer write);

}  // namespace cpulens
