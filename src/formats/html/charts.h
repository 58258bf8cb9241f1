#pragma once

#include <optional>
#include <vector>

#include "formats/html/markup.h"
#include "model/window.h"

namespace cpulens {

// Count, limit, usage and stalls over time. REQUIRES: the chart is not empty.
Html DrawChart(const Chart& chart, const WindowSummary& window);

// The same four as bars, beside what they were before if that is given. The points' times play no part.
Html DrawBars(const ChartPoint& now, const std::optional<ChartPoint>& before);

}  // namespace cpulens
