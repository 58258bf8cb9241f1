// A Ray node offers one CPU beside a custom resource, so it runs one task at a time.
#include "findings/rule.h"

namespace cpulens {
namespace {

std::optional<Finding> FindRaySingleTask(const RuntimeCase& subject) {
  const Runtime& runtime = subject.runtime.runtime;
  if (runtime.name != "ray" || subject.cpus() != 1 || runtime.resources.empty()) return std::nullopt;
  const auto& [name, amount] = *runtime.resources.begin();
  return Finding{.severity = Severity::kWarning,
                 .why = absl::StrCat(
                     "This Ray node offers 1 CPU beside the custom resource ", name, " (", amount,
                     "). A task that asks for a fraction of that resource still takes the default 1 CPU, so tasks run "
                     "one at a time and the autoscaler starts a new pod for the next."),
                 .fix = {.edits = {Manual{"Give the task a fraction of a CPU as well",
                                          {"@ray.remote(num_cpus=0.2, resources={...})"}}},
                         .alternatives = {
                             "raise the group's CPU limit to 2 or more, and with it any count that the group states"}}};
}

}  // namespace

extern const FindingRule kRaySingleTask = {.kind = {"ray_single_task"}, .of_runtime = FindRaySingleTask};

}  // namespace cpulens
