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

Json LoadJson(const std::optional<Load>& load);
Json NodeJson(const NodeReport& node);

void WriteWorkloadsJson(const Result& result, Writer write);

}  // namespace cpulens
