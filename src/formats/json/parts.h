// What the JSON reports share. Keys may be added, never renamed or removed.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "formats/format.h"

namespace cpulens {

inline constexpr int kSchema = 1;

nlohmann::ordered_json Amount(std::optional<double> value);  // 8 rather than 8.0.
nlohmann::ordered_json RoundedAmount(std::optional<double> value);
nlohmann::ordered_json MilliAmount(std::optional<Millicpus> cpus);
nlohmann::ordered_json TextOrNull(const std::string& text);

nlohmann::ordered_json FindingJson(const Finding& finding, const std::string& confirm);
// `container` is null for one that does not run.
nlohmann::ordered_json FindingsJson(const std::vector<Finding>& findings, const Identity* container,
                                    const Workload& workload = {});

nlohmann::ordered_json LoadJson(const std::optional<Load>& load);
nlohmann::ordered_json NodeJson(const NodeReport& node);

void WriteWorkloadsJson(const Result& result, Writer write);

}  // namespace cpulens
