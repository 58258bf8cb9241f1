// The finding about pools that no runtime accounts for.
#include <absl/strings/str_cat.h>

#include "diagnosis/diagnose.h"
#include "model/phrases.h"

namespace cpulens {

FixGoal GoalOfQuota(const Quota& quota, const std::vector<PoolFit>& fits, const PoolEvidence& pools) {
  FixGoal goal{.cpus = quota.RoundedUp(), .follows = FromResources::Amount::kLimit};
  for (const PoolFit& fit : fits) {
    if (goal.pools.empty() || fit.convincing) goal.pools.push_back(pools.IndexOf(fit));
  }
  return goal;
}

std::string DescribePools(const std::vector<PoolFit>& fits) {
  std::string text = Describe(fits.front());
  for (size_t i = 1; i < fits.size() && fits[i].convincing; ++i) {
    absl::StrAppend(&text, " Another (", Describe(*fits[i].pool), ") fits ", fits[i].reference.words, ".");
  }
  return text;
}

void AddPoolFindings(const PoolEvidence& pools, ContainerReport& container) {
  const std::vector<PoolFit> fits = pools.Unaccounted();
  if (fits.empty()) return;
  const Quota quota = container.limits->EffectiveQuota().value_or(Quota());
  container.findings.push_back(
      {"pool_exceeds_limit",
       fits.front().convincing ? Severity::kWarning : Severity::kInfo,
       absl::StrCat("The ", NounFor(container.platform), " may use ", Cpus(quota.cpus()),
                    ", so a larger pool gets throttled when it is busy. ", DescribePools(fits)),
       {},
       GoalOfQuota(quota, fits, pools)});
}

}  // namespace cpulens
