#pragma once

#include "diagnosis/pool_evidence.h"
#include "model/snapshot.h"

namespace cpulens {

// A finding with a goal has no fix yet: the agent exports none, and scenario/fixes.h proves one for the reports.
ContainerReport Diagnose(const ContainerFacts& facts);

// Joins the rule's answers for the start and for now with what was observed. `start` may be null.
RuntimeReport EvaluateRuntime(const RuntimeFacts& facts, const RuntimeStart* start,
                              const std::vector<Moment>& timeline);

// When its request or limit was last seen to change. Before Kubernetes 1.33 a resize left no mark on the pod.
std::optional<absl::Time> LastResize(const std::vector<Moment>& timeline);
bool HadLargerQuota(const ContainerReport& container);  // At some moment of its timeline.

// These add to container.findings. `runtime` is an index into its runtimes.
void AddRuntimeFindings(size_t runtime, const Settings& settings, const PoolEvidence& pools,
                        ContainerReport& container);
void AddPoolFindings(const PoolEvidence& pools, ContainerReport& container);
void AddManifestFindings(const ContainerFacts& facts, ContainerReport& container);

// To have the count of that quota, for the first of `fits` and for the other convincing ones.
FixGoal GoalOfQuota(const Quota& quota, const std::vector<PoolFit>& fits, const PoolEvidence& pools);

std::string DescribePools(const std::vector<PoolFit>& fits);  // REQUIRES: at least one.

}  // namespace cpulens
