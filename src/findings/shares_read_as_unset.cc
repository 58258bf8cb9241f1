// A JVM takes the shares of its request for the default, and counts the whole node.
#include "findings/rule.h"

namespace cpulens {
namespace {

std::optional<Finding> FindSharesReadAsUnset(const RuntimeCase& subject) {
  // One exclusive CPU has shares of 1024 too, and gives the right count.
  if (subject.runtime.cause() != Cause::kSharesReadAsUnset || subject.cpus() <= subject.requested_cpus())
    return std::nullopt;
  FixGoal goal = subject.GoalOfRequest();
  goal.limit_will_do = true;
  // Outside Kubernetes these shares do mean that nothing was set.
  return Finding{.severity = WarningIf(subject.container.in_pod()),
                 .why = absl::StrCat(subject.Counts(), subject.WithRequest(), ". ", subject.runtime.Reason(),
                                     " A slightly different request would give it a count near that request."),
                 .quotes_reason = true,
                 .goal = goal};
}

}  // namespace

extern const FindingRule kSharesReadAsUnset = {.kind = {"shares_read_as_unset"}, .of_runtime = FindSharesReadAsUnset};

}  // namespace cpulens
