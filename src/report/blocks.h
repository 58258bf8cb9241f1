// The parts that the reports for people share.
#pragma once

#include <optional>
#include <string>

#include "model/snapshot.h"
#include "report/terminal.h"

namespace cpulens {

// One link of the chain: what it is, its value, and how that is known.
std::string Link(const Terminal& terminal, string_view label, string_view value, string_view known = "");

std::string PaintKind(const Finding& finding, const Terminal& terminal);

// A finding with its fix, and one without.
std::string FindingBlock(const Finding& finding, const Identity* container, const Terminal& terminal);
std::string BriefFinding(const Finding& finding, const Terminal& terminal);

}  // namespace cpulens
