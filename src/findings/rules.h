// The table of findings, and the judging of containers and nodes by it.
#pragma once

#include <vector>

#include "findings/rule.h"

namespace cpulens {

const std::vector<const FindingRule*>& AllRules();
extern const FindingRule kSpecNotEnforced;
extern const FindingRule kThrottledByLimit;

// The variables and options of all runtimes, and the kinds of finding that a pod can ignore.
const Vocabulary& KnownNames();

// Warnings come first. REQUIRES: `report` is that of `facts`, and complete but for its findings.
void AddFindings(const ContainerFacts& facts, ContainerReport& report);
std::vector<Finding> FindingsOf(const NodeAccount& node);

}  // namespace cpulens
