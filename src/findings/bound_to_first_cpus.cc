// Erlang binds fewer schedulers than it has CPUs, so all such pods of a node share the first CPUs.
#include "findings/rule.h"

namespace cpulens {
namespace {

std::optional<Finding> FindBoundToFirstCpus(const RuntimeCase& subject) {
  const auto cpus = subject.cpus();
  const bool binds = subject.kind.binds_threads != nullptr && subject.kind.binds_threads(subject.runtime.runtime);
  if (!binds || !cpus || *cpus >= subject.settings.affinity_cpus()) return std::nullopt;
  return Finding{.why = absl::StrCat("+sbt or +stbt binds its ", Counted(*cpus, "scheduler"), " to the first of the ",
                                     Cpus(subject.settings.affinity_cpus()),
                                     " that it may run on. Every such pod on the node takes the same ones, while the "
                                     "rest may be idle."),
                 .goal = FixGoal{.cpus = *cpus, .unbind = true}};
}

}  // namespace

extern const FindingRule kBoundToFirstCpus = {.kind = {"bound_to_first_cpus"}, .of_runtime = FindBoundToFirstCpus};

}  // namespace cpulens
