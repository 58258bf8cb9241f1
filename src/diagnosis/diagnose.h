#pragma once

#include "diagnosis/pool_evidence.h"
#include "model/snapshot.h"

namespace cpulens {

ContainerReport Diagnose(const ContainerFacts& facts);

// Joins the rule's answers for the start and for now with what was observed. `start` may be null.
RuntimeReport EvaluateRuntime(const RuntimeFacts& facts, const RuntimeStart* start,
                              const std::vector<Moment>& timeline);

// These add to container.findings.
void AddRuntimeFindings(RuntimeReport& runtime, const PoolEvidence& pools, ContainerReport& container);
void AddPoolFindings(const PoolEvidence& pools, ContainerReport& container);
void AddManifestFindings(ContainerReport& container);

// One fix for the first of `fits` and for the other convincing ones. A pool whose maker is not known gets `otherwise`,
// or without that a note to find its setting.
Fix FixPools(const std::vector<PoolFit>& fits, Target target, const std::optional<Fix>& otherwise);

std::string DescribePools(const std::vector<PoolFit>& fits);  // REQUIRES: at least one.

// A command for inside a container that prints its quota.
Confirmation ShowQuota(CgroupVersion cgroup);

}  // namespace cpulens
