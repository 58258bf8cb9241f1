// The renderings for people and for scripts. Containers and rows are shown in the order given.
#pragma once

#include <absl/functional/function_ref.h>

#include <string>

#include "formats/terminal.h"
#include "model/fleet.h"
#include "model/snapshot.h"

namespace cpulens {

using Writer = absl::FunctionRef<void(string_view)>;

std::string InspectReport(const Snapshot& snapshot, const Terminal& terminal);
std::string ForecastReport(const Forecast& forecast, const Terminal& terminal);
std::string ListReport(const Snapshot& snapshot, const Terminal& terminal);
std::string CheckReport(const Review& review, const Terminal& terminal);
std::string AuditReport(const Fleet& fleet, const Terminal& terminal);

std::string MarkdownList(const Snapshot& snapshot);
std::string MarkdownAudit(const Fleet& fleet);

std::string PatchReport(const Snapshot& snapshot);
std::string PatchReport(const Review& review);
std::string PatchReport(const Fleet& fleet);

std::string JsonReview(const Review& review);
std::string JsonReport(const Snapshot& snapshot);
std::string JsonForecast(const Forecast& forecast);
void JsonAudit(const Fleet& fleet, Writer write);

}  // namespace cpulens
