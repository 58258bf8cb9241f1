// A container's load and its forecast, in words and in the cells of a table.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/text/terminal.h"
#include "model/result.h"

namespace cpulens {

// "0.52 CPUs used; throttled in 34% of periods, for 12s over all CPUs; pressure 8%". Empty if nothing is known.
std::string DescribeLoad(const Load& load);
std::string DescribeWindow(const Load& load);  // "over the last 1m13s".

// Its usage and throttling, and its state. Empty if nothing is known.
std::string LoadBlock(const ContainerReport& container, const std::optional<Load>& load, const Terminal& terminal);

std::string ForecastBlock(const Forecast& forecast, const Terminal& terminal);

// What a what-if does to its throttling. Empty if there is nothing to say.
std::string ChangedThrottling(const ContainerReport& container, const Terminal& terminal);

struct LoadCells {
  std::string used = "?";
  std::string throttled = "?";
  std::string stalled = "?";
  std::string state = "?";
};

// Without a quota there is no state, and its threads and its pressure stand in that place.
LoadCells CellsOf(const std::optional<Load>& load, bool unlimited, int threads);

// The sentence that says which time their loads cover.
std::string DescribeWindows(const std::vector<Result::Container>& containers);

std::string HarmCell(const Harm& harm);

}  // namespace cpulens
