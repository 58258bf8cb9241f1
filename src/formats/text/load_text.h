// How a container's load reads.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/result.h"

namespace cpulens {

// "0.52 CPUs used; throttled in 34% of periods, for 12s over all CPUs; pressure 8%". Empty if nothing is known.
std::string DescribeLoad(const Load& load);
std::string DescribeWindow(const Load& load);  // "over the last 1m13s".

// The cells for usage, the throttled share and pressure, and the sentence that says which time they cover.
std::vector<std::string> LoadCells(const std::optional<Load>& load);
std::string DescribeWindows(const std::vector<Result::Container>& containers);

std::string HarmCell(const Harm& harm);

}  // namespace cpulens
