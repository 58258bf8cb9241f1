#pragma once

#include "model/snapshot.h"

namespace cpulens {

ContainerReport Diagnose(const ContainerFacts& facts);

// Joins the rule's answers for the start and for now with what was observed. `start` may be null.
RuntimeReport EvaluateRuntime(const RuntimeFacts& facts, const RuntimeStart* start,
                              const std::vector<Moment>& timeline);

// These add to container.findings.
void AddRuntimeFindings(RuntimeReport& runtime, ContainerReport& container);
void AddManifestFindings(ContainerReport& container);

// A command for inside a container that prints its quota.
Confirmation ShowQuota(CgroupVersion cgroup);

}  // namespace cpulens
