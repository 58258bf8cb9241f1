#pragma once

#include <optional>
#include <vector>

#include "findings/pool_fit.h"
#include "model/snapshot.h"

namespace cpulens {

// At least twice the quota rounded up, and at least 2 above it.
bool IsInExcess(int cpus, const std::optional<Quota>& quota);

// Says which of a container's pools follow which count. A pool is a library's before it is the application's, and
// the application's before it is nobody's.
class PoolEvidence {
 public:
  // Both must outlive it.
  PoolEvidence(const ContainerFacts& facts, const std::vector<RuntimeReport>& runtimes);

  // For a runtime that builds no pool by itself. The most convincing come first.
  std::vector<PoolFit> InExcess(const RuntimeReport& runtime) const;
  std::optional<PoolFit> SizedBy(const RuntimeReport& runtime, int cpus) const;

  // Those in excess that no runtime accounts for.
  std::vector<PoolFit> Unaccounted() const;

  // Its processes are run by a runtime that sizes their pools.
  bool run_by_another() const;

  size_t IndexOf(const PoolFit& fit) const { return fit.pool - facts_.pools.data(); }

  // To have the count of that quota, for the first of `fits` and for the other convincing ones.
  FixGoal GoalOfQuota(const Quota& quota, const std::vector<PoolFit>& fits) const;

 private:
  std::vector<ReferenceCount> NodeReferenceCounts(const Limits& limits) const;
  std::vector<ReferenceCount> ReferenceCountsOf(const RuntimeReport& runtime) const;
  std::optional<PoolFit> BestFit(const Pool& pool, const std::vector<ReferenceCount>& references,
                                 const RuntimeKind* kind) const;
  bool MayHaveSized(const RuntimeReport& runtime, const Pool& pool) const;
  bool IsALibrarys(const Pool& pool) const;
  bool AccountsFor(const RuntimeReport& runtime, const Pool& pool) const;

  const ContainerFacts& facts_;
  const std::vector<RuntimeReport>& runtimes_;
  std::vector<const Pool*> pools_;  // Those that can be judged.
};

}  // namespace cpulens
