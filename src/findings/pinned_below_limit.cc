// A setting gives a runtime a count of at most half of its CPUs.
#include "findings/rule.h"

namespace cpulens {
namespace {

std::optional<Finding> FindPinnedBelowLimit(const RuntimeCase& subject) {
  const RuntimeReport& runtime = subject.runtime;
  if (runtime.origin != Origin::kRule || runtime.cause() != Cause::kOverride || !subject.CountsTooFew())
    return std::nullopt;
  // Several processes with a small count each can fill the limit together.
  const bool library = subject.kind.sizing == Sizing::kLibrary;
  const int together = subject.cpus().value_or(0) * (library ? runtime.processes : 1);
  const double usable = subject.usable_cpus();
  if (together == 0 || 2.0 * together > usable || together + 2 > usable) return std::nullopt;
  if (library && subject.pools.run_by_another()) return std::nullopt;
  return Finding{.why = absl::StrCat(subject.Counts(), " although it has ", usable, ". ", runtime.Reason(),
                                     " That may be meant, or a chart's default."),
                 .quotes_reason = true,
                 .goal = subject.GoalOfUsable()};
}

}  // namespace

extern const FindingRule kPinnedBelowLimit = {.kind = {"pinned_below_limit", Miscount::kTooFew},
                                              .of_runtime = FindPinnedBelowLimit};

}  // namespace cpulens
