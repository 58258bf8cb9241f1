// The finding about pools that no runtime accounts for.
#include <absl/strings/str_cat.h>

#include "diagnosis/diagnose.h"
#include "model/phrases.h"

namespace cpulens {

Aim AimAtQuota(const Quota& quota, const std::vector<PoolFit>& fits, const PoolEvidence& pools) {
  Aim aim{.cpus = quota.RoundedUp(), .follows = FromResources::Amount::kLimit};
  for (const PoolFit& fit : fits) {
    if (aim.pools.empty() || fit.convincing) aim.pools.push_back(pools.IndexOf(fit));
  }
  return aim;
}

std::string DescribePools(const std::vector<PoolFit>& fits) {
  std::string text = Describe(fits.front());
  for (size_t i = 1; i < fits.size() && fits[i].convincing; ++i) {
    absl::StrAppend(&text, " Another (", Describe(*fits[i].pool), ") fits ", fits[i].yardstick.words, ".");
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
       absl::StrCat("The ", NounFor(container.venue), " may use ", Cpus(quota.cpus()),
                    ", so a larger pool gets throttled when it is busy. ", DescribePools(fits)),
       {},
       AimAtQuota(quota, fits, pools)});
}

}  // namespace cpulens
