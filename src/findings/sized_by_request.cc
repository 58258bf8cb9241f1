// A runtime takes its count from the request, through shares or weight.
#include "findings/rule.h"

namespace cpulens {
namespace {

std::optional<Finding> FindSizedByRequest(const RuntimeCase& subject) {
  const auto cpus = subject.cpus();
  if (!cpus || subject.runtime.cause() != Cause::kShares) return std::nullopt;
  // A small request says how little it can do with, and not how much it should use.
  const auto request = subject.container.request;
  FixGoal goal = request ? subject.GoalOfRequest() : FixGoal{.cpus = *cpus};
  if (subject.quota() || (request ? *request < 1000 : cpus == 1)) goal = subject.GoalOfAll();
  return Finding{
      .why = absl::StrCat(subject.Counts(), subject.WithRequest(), ". ", subject.runtime.Reason(),
                          " A new request, runtime version or container runtime can change the count unnoticed."),
      .quotes_reason = true,
      .goal = goal};
}

}  // namespace

extern const FindingRule kSizedByRequest = {.kind = {"sized_by_request"}, .of_runtime = FindSizedByRequest};

}  // namespace cpulens
