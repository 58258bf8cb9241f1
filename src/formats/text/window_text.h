// What --since adds to the reports for people.
#pragma once

#include <string>
#include <vector>

#include "formats/text/terminal.h"
#include "model/result.h"

namespace cpulens {

std::string Describe(const Interval& interval);  // "5m from 2026-01-05T03:10Z".
std::string Describe(const WorstStep& worst);
std::string Describe(const CountChange& change);

std::string SinceFlag(const Result& result);  // " --since 24h", or nothing.

// The worst step and the changes of the count, as links of the chain.
std::string WindowBlock(const WindowSummary& window, const Terminal& terminal);

// The same below a row of a table. A row without a finding gets its worst step only if it was throttled then.
std::vector<std::string> WindowNotes(const WindowSummary& window, bool has_finding, bool names_pod);

// Its usage and its stalls, in a line each.
std::string Sparklines(const LoadHistory& history, const Terminal& terminal);

}  // namespace cpulens
