// The finding about pools that no runtime accounts for, and the fixes of all pools.
#include <absl/strings/str_cat.h>

#include <algorithm>

#include "diagnosis/diagnose.h"
#include "model/phrases.h"
#include "runtimes/pool_makers.h"

namespace cpulens {
namespace {

// Its name stays out of it: a fix is there to be pasted.
Fix FixByHand(Target target) {
  return {.edits = {Manual{
              absl::StrCat("Find the program's setting for the size of that pool, and make it ", target.cpus)}},
          .alternatives = {"raise the CPU limit"}};
}

template <typename Item>
void AppendNew(const std::vector<Item>& items, std::vector<Item>& to) {
  for (const Item& item : items) {
    if (std::find(to.begin(), to.end(), item) == to.end()) to.push_back(item);
  }
}

}  // namespace

Fix FixPools(const std::vector<PoolFit>& fits, Target target, const std::optional<Fix>& otherwise) {
  Fix all;
  for (const PoolFit& fit : fits) {
    if (&fit != &fits.front() && !fit.convincing) break;
    const PoolMaker* maker = MakerOf(*fit.pool);
    const Fix fix = maker != nullptr ? maker->advise(target) : otherwise.value_or(FixByHand(target));
    AppendNew(fix.edits, all.edits);
    AppendNew(fix.cautions, all.cautions);
    AppendNew(fix.alternatives, all.alternatives);
  }
  return all;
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
      {"pool_exceeds_limit", fits.front().convincing ? Severity::kWarning : Severity::kInfo,
       absl::StrCat("The container may use ", Cpus(quota.cpus()), ", so a larger pool gets throttled when it is busy. ",
                    DescribePools(fits)),
       FixPools(fits, {quota.RoundedUp()}, std::nullopt), ShowQuota(container.limits->cgroup)});
}

}  // namespace cpulens
