// A runtime has worked out a count of at most half of its CPUs.
#include "findings/rule.h"

namespace cpulens {
namespace {

std::optional<Finding> FindUndersized(const RuntimeCase& subject) {
  const RuntimeReport& runtime = subject.runtime;
  const bool may_have_chosen = runtime.origin == Origin::kRuleUnknown && !runtime.settled;
  const bool was_set = runtime.cause() == Cause::kOverride || runtime.runtime.override || may_have_chosen;
  if (was_set || !subject.CountsTooFew()) return std::nullopt;
  const int cpus = subject.cpus().value_or(0);
  Finding finding{.why = absl::StrCat(subject.Counts(), " although it has ", subject.usable_cpus(),
                                      cpus == 0 ? ", so no task is ever scheduled on it. " : ". ", runtime.Reason()),
                  .quotes_reason = true};
  subject.WarnIfItSizedAPool(cpus, finding);
  // More threads would only share the same few CPUs.
  if (const auto pinned = subject.settings.pinned_cpus; pinned && 2.0 * *pinned <= subject.usable_cpus()) {
    finding.fix.edits = {Manual{"Widen its affinity mask, which taskset, numactl or the program itself has set"}};
  } else {
    finding.goal = subject.GoalOfUsable();
  }
  return finding;
}

}  // namespace

extern const FindingRule kUndersized = {.kind = {"undersized", Miscount::kTooFew}, .of_runtime = FindUndersized};

}  // namespace cpulens
