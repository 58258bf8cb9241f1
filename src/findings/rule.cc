#include "findings/rule.h"

#include <cmath>

namespace cpulens {

double RuntimeCase::usable_cpus() const {
  const double granted = std::max(quota().value_or(Quota()).cpus(), ToCpus(container.request.value_or(0)));
  return std::min(granted, runtime.limits.EffectiveCpus());
}

bool RuntimeCase::CountsTooFew() const {
  if (!cpus() || 2.0 * *cpus() > usable_cpus()) return false;
  return kind.is_deliberate == nullptr || !kind.is_deliberate(runtime.runtime, *cpus());
}

// With no limit, that of the downward API is the node's.
FixGoal RuntimeCase::GoalOfAll() const {
  return {.cpus = static_cast<int>(std::ceil(runtime.limits.EffectiveCpus())),
          .follows = FromResources::Amount::kLimit};
}

FixGoal RuntimeCase::GoalOfUsable() const {
  FixGoal goal = quota() ? GoalOfAll() : GoalOfRequest();
  goal.cpus = static_cast<int>(std::ceil(usable_cpus()));
  return goal;
}

std::string RuntimeCase::Counts() const { return absl::StrCat(runtime.title, " counts ", Cpus(cpus().value_or(0))); }

std::string RuntimeCase::WithRequest() const {
  if (!container.request) return "";
  return *container.request == 0 ? " with no request" : " with a request of " + FormatQuantity(*container.request);
}

void RuntimeCase::WarnIfItSizedAPool(int sized_by, Finding& finding) const {
  const bool sizes_itself = kind.sizing == Sizing::kOwnPools;
  const auto fit = pools.SizedBy(runtime, sized_by);
  if (!sizes_itself) absl::StrAppend(&finding.why, " ", fit ? Describe(*fit) : kNoPool);
  if (sizes_itself || fit) finding.severity = Severity::kWarning;
}

}  // namespace cpulens
