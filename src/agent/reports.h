// The renderings of a snapshot for people and for scripts. Containers are shown in the order given.
#pragma once

#include <optional>
#include <string>

#include "agent/predict.h"
#include "agent/terminal.h"
#include "diagnosis/snapshot.h"

namespace cpulens {

std::string InspectReport(const Snapshot& snapshot, const Terminal& terminal);
std::string ForecastReport(const Forecast& forecast, const Terminal& terminal);
std::string ListReport(const Snapshot& snapshot, const Terminal& terminal);
std::string JsonReport(const Snapshot& snapshot);
std::string JsonForecast(const Forecast& forecast);

// Parts that several reports have.
std::string FindingBlock(const Finding& finding, const Identity* container, const Terminal& terminal);
std::string TimelineBlock(const ContainerReport& container, const Terminal& terminal);
std::string ConfirmCommand(const Finding& finding, const Identity* container);
std::string PaintKind(const Finding& finding, const Terminal& terminal);
std::string CountOrUnknown(std::optional<int> cpus);

// What the count sized at start, or sizes now in a runtime that follows changes.
std::vector<std::string> SizedBy(const RuntimeReport& runtime);

}  // namespace cpulens
