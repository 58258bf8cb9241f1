// The parts that the reports for people share.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/text/terminal.h"
#include "model/result.h"
#include "model/snapshot.h"

namespace cpulens {

// One link of the chain: what it is, its value, and how that is known.
std::string Link(const Terminal& terminal, string_view label, string_view value, string_view known = "");

std::string Describe(const FilePlace& place);  // "app.yaml:12".
std::string Describe(const Remark& remark);

// Without its pod. Where its name is not what it goes by, both: "web (3f2a81c09d4e)".
std::string OwnName(const ContainerReport& container);

std::string MoreInJson(size_t left_out);  // The last line of a list that is cut short.

// So many lines leave the ranking on the screen. The last then says how many more the JSON has.
inline constexpr size_t kMaxListedLines = 10;
void Abridge(std::vector<std::string>& lines);

std::string PaintKind(const Finding& finding, const Terminal& terminal);

// As a table names it: information is in brackets, and one that a what-if brings has a plus.
std::string KindInTable(const Finding& finding, bool comes, const Terminal& terminal);

// A finding with its fix, and one without.
std::string FindingBlock(const Finding& finding, const std::string& confirm, const Terminal& terminal);
std::string BriefFinding(const Finding& finding, const Terminal& terminal);

// Whether something is unknown of it, or of what a what-if does to it.
bool MayHideFindings(const ContainerReport& container);
const char* NoFindings(bool has_unknown);

// The first finding is shown in full, and so is each later one that is a warning or speaks of the limit. A fix is given
// once.
std::string FindingsBlock(const ContainerReport& container, const Identity* identity, const Terminal& terminal);

// The counts and findings that a what-if changes. REQUIRES: the report has one.
std::string DescribeChange(const ContainerReport& container, const Terminal& terminal);

// A container's history, drawn as one bar for each change. Empty if it has had none.
std::string TimelineBlock(const ContainerReport& container, const Terminal& terminal);

}  // namespace cpulens
