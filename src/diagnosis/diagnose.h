#pragma once

#include "diagnosis/snapshot.h"

namespace cpulens {

ContainerReport Diagnose(const ContainerFacts& facts);

// Joins the rule's answers for the start and for now with what was observed. `start` may be null.
RuntimeReport EvaluateRuntime(const RuntimeFacts& facts, const RuntimeStart* start,
                              const std::vector<Moment>& timeline);

// These add to container.findings.
void AddRuntimeFindings(const RuntimeReport& runtime, ContainerReport& container);
void AddManifestFindings(ContainerReport& container);

// A command for inside a container that prints its quota.
std::string QuotaCommand(CgroupVersion cgroup);

// "2026-01-05T10:00:00.120Z".
std::string FormatUtc(absl::Time time);

}  // namespace cpulens
