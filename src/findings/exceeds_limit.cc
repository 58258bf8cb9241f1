// A runtime's count, or a pool that was sized through it, is far above the quota.
#include "findings/rule.h"

namespace cpulens {
namespace {

std::optional<Finding> FindExceedsLimit(const RuntimeCase& subject) {
  const RuntimeReport& runtime = subject.runtime;
  const auto quota = subject.quota();
  if (!quota || runtime.origin == Origin::kCatchingUp) return std::nullopt;
  const auto cpus = runtime.cpus() || !runtime.start_read ? runtime.cpus() : runtime.cpus_at_start;
  const bool in_excess = cpus && IsInExcess(*cpus, quota);
  const std::vector<PoolFit> fits = subject.pools.InExcess(runtime);
  if (!in_excess && fits.empty()) return std::nullopt;

  std::string why = in_excess ? absl::StrCat(runtime.title, " counts ", Cpus(*cpus), " but may use ", quota->cpus(),
                                             ", so busy threads get throttled. ", runtime.Reason())
                              : absl::StrCat(runtime.title, " may use ", Cpus(quota->cpus()),
                                             ", so a larger pool gets throttled when it is busy.");
  const bool sizes_itself = subject.kind.sizing == Sizing::kOwnPools;
  if (!sizes_itself) absl::StrAppend(&why, " ", fits.empty() ? kNoPool : Describe(fits));
  return Finding{.severity = WarningIf(sizes_itself || (!fits.empty() && fits.front().convincing)),
                 .why = std::move(why),
                 .quotes_reason = in_excess,
                 .goal = subject.pools.GoalOfQuota(*quota, fits)};
}

}  // namespace

extern const FindingRule kExceedsLimit = {.kind = {"exceeds_limit", Miscount::kTooMany},
                                          .of_runtime = FindExceedsLimit};

}  // namespace cpulens
