// A container's load and its forecast, in words and in the cells of a table.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/text/terminal.h"
#include "model/result.h"

namespace cpulens {

std::string Percent(double ratio);
std::string DescribeState(const Load& load);  // "bursts, stalled for 12% of the time".

// "0.52 CPUs used; throttled in 34% of periods, for 12s over all CPUs; pressure 8%". Empty if nothing is known.
std::string DescribeLoad(const Load& load);
std::string DescribeWindow(const Load& load, bool ended = false);  // "over the last 1m13s".

// Its usage and throttling, and its state. Empty if nothing is known.
std::string LoadBlock(const Result::Container& container, const Terminal& terminal);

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

// Says which time the containers' loads cover.
std::string DescribeWindows(const Result& result);

// "2", "8-36", "2/?". `lacking` stands for replicas without a value.
std::string SpreadCell(const Spread& spread, const char* lacking);

std::string HarmCell(const Harm& harm);

}  // namespace cpulens
