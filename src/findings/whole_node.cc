// A runtime without a limit counts at least four times its request.
#include "findings/rule.h"

namespace cpulens {
namespace {

std::optional<Finding> FindWholeNode(const RuntimeCase& subject) {
  const auto request = subject.container.request;
  if (subject.quota() || !request || subject.cpus() < 4 * subject.requested_cpus()) return std::nullopt;
  Finding finding{
      .why = absl::StrCat(subject.Counts(), subject.WithRequest(),
                          " and no limit. Threads and workers for each of them cost memory, and on a busy node "
                          "they have only the request between them.")};
  if (*request > 0) {
    finding.goal = subject.GoalOfRequest();
  } else {
    finding.fix.edits = {Manual{"Give it a request for the CPUs that it needs, and ask again"}};
  }
  return finding;
}

}  // namespace

extern const FindingRule kWholeNode = {.kind = {"whole_node"}, .of_runtime = FindWholeNode};

}  // namespace cpulens
