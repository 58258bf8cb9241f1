// A pool that no runtime has made follows the node, and is far above the quota or the cpuset.
#include "findings/rule.h"

namespace cpulens {
namespace {

std::optional<Finding> FindPoolExceedsLimit(const ContainerCase& subject) {
  const std::vector<PoolFit> fits = Leading(subject.pools.Unaccounted());
  if (fits.empty()) return std::nullopt;
  const Limits limits = subject.container.limits.value_or(Limits());
  const Quota allowance = AllowanceOf(limits).value_or(Quota());
  return Finding{.severity = WarningIf(fits.front().convincing()),
                 .throttles = Throttles::kByCount,
                 .why = absl::StrCat("The ", NounFor(subject.container.platform), " may use ", Cpus(allowance.cpus()),
                                     ", so a larger pool ", FateOfLargerPool(limits), ". ", Describe(fits)),
                 .goal = subject.pools.GoalOfQuota(allowance, fits)};
}

}  // namespace

extern const FindingRule kPoolExceedsLimit = {.kind = {"pool_exceeds_limit", Miscount::kTooMany},
                                              .of_container = FindPoolExceedsLimit};

}  // namespace cpulens
