// The API's capacity of a node is not the number of its online CPUs.
#include "findings/rule.h"

namespace cpulens {
namespace {

std::optional<Finding> FindCapacityMismatch(const NodeAccount& node) {
  if (!node.capacity || *node.capacity == Millicpus{1000} * node.online_cpus) return std::nullopt;
  return Finding{.severity = Severity::kWarning,
                 .why = absl::StrCat("The API gives this node a capacity of ", Cpus(ToCpus(*node.capacity)), ", but ",
                                     node.online_cpus, " are online. The kubelet counts CPUs only when it starts."),
                 .fix = {{Manual{"On the node", {"systemctl restart kubelet"}}}}};
}

}  // namespace

extern const FindingRule kCapacityMismatch = {.kind = {"capacity_mismatch"}, .of_node = FindCapacityMismatch};

}  // namespace cpulens
