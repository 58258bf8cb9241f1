// Replays a fine sample of a container's usage under other limits. docs/guides/throttling.md has the method.
#pragma once

#include <optional>

#include "model/snapshot.h"
#include "scenario/change.h"

namespace cpulens {

// `load` covers the same time as the trace. With a change, `report` is the container after it.
Forecast MakeForecast(const UsageTrace& trace, const std::optional<Load>& load, const ContainerReport& report,
                      const std::optional<WhatIf>& change);

}  // namespace cpulens
