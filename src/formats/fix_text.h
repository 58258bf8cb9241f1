// How a fix reads.
#pragma once

#include <string>
#include <vector>

#include "model/facts.h"
#include "model/finding.h"
#include "model/result.h"

namespace cpulens {

struct FixLine {
  std::string text;
  bool verbatim = false;  // It is there to be pasted: it is indented, and never broken.
};

std::vector<FixLine> WordFix(const Fix& fix);
std::string FixText(const Fix& fix);     // The same lines, joined.
std::string FixSummary(const Fix& fix);  // Its edits alone, on one line.

std::string WhyNoPatch(const NoPatch& edit);  // Without its full stop.

// As it is typed on a workstation; empty if there is none. `container` is null for one that does not run.
std::string ConfirmCommand(const Finding& finding, const Identity* container, const Workload& workload);
std::string ConfirmCommand(const WorkloadRow::Found& found, const WorkloadRow& row);
std::string InspectCommand(const Identity& container);

}  // namespace cpulens
