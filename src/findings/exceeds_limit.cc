// A runtime's count, or a pool that was sized through it, is far above the quota or the cpuset.
#include "findings/rule.h"

namespace cpulens {
namespace {

std::optional<Finding> FindExceedsLimit(const RuntimeCase& subject) {
  const RuntimeReport& runtime = subject.runtime;
  const auto allowance = AllowanceOf(runtime.limits);
  if (!allowance || runtime.origin == Origin::kCatchingUp) return std::nullopt;
  const auto cpus = runtime.cpus() || !runtime.start_read ? runtime.cpus() : runtime.cpus_at_start;
  const bool sizes_itself = subject.kind.sizing == Sizing::kOwnPools;
  const bool by_quota = allowance == subject.quota();
  // A count that a restart would put right has only outlived a larger cpuset.
  const bool in_excess =
      cpus && IsInExcess(*cpus, allowance) &&
      (by_quota || IsInExcess(*cpus, subject.quota()) || IsInExcess(runtime.fresh_cpus.value_or(0), allowance));
  const std::vector<PoolFit> fits = Leading(subject.pools.InExcess(runtime));
  if (fits.empty() && (!in_excess || (subject.kind.sizing == Sizing::kLibrary && subject.pools.MadeNoPool(runtime))))
    return std::nullopt;

  std::string why = in_excess ? absl::StrCat(runtime.title, " counts ", Cpus(*cpus), " but may use ", allowance->cpus(),
                                             by_quota ? ", so busy threads get throttled. "
                                                      : ", so busy threads take turns on its cpuset. ",
                                             runtime.Reason())
                              : absl::StrCat(runtime.title, " may use ", Cpus(allowance->cpus()), ", so a larger pool ",
                                             FateOfLargerPool(runtime.limits), ".");
  if (!sizes_itself) absl::StrAppend(&why, " ", fits.empty() ? kNoPool : Describe(fits));
  return Finding{.severity = WarningIf(sizes_itself || (!fits.empty() && fits.front().convincing())),
                 .throttles = Throttles::kByCount,
                 .why = std::move(why),
                 .quotes_reason = in_excess,
                 .goal = subject.pools.GoalOfQuota(*allowance, fits)};
}

}  // namespace

extern const FindingRule kExceedsLimit = {.kind = {"exceeds_limit", Miscount::kTooMany},
                                          .of_runtime = FindExceedsLimit};

}  // namespace cpulens
