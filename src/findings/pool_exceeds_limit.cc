// A pool that no runtime accounts for follows the node, and is far above the quota.
#include "findings/rule.h"

namespace cpulens {
namespace {

std::optional<Finding> FindPoolExceedsLimit(const ContainerCase& subject) {
  const std::vector<PoolFit> fits = subject.pools.Unaccounted();
  if (fits.empty()) return std::nullopt;
  const Quota quota = subject.container.limits.value_or(Limits()).EffectiveQuota().value_or(Quota());
  return Finding{.severity = WarningIf(fits.front().convincing),
                 .why = absl::StrCat("The ", NounFor(subject.container.platform), " may use ", Cpus(quota.cpus()),
                                     ", so a larger pool gets throttled when it is busy. ", Describe(fits)),
                 .goal = subject.pools.GoalOfQuota(quota, fits)};
}

}  // namespace

extern const FindingRule kPoolExceedsLimit = {.kind = {"pool_exceeds_limit", Miscount::kTooMany},
                                              .of_container = FindPoolExceedsLimit};

}  // namespace cpulens
