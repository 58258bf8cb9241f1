#include <absl/algorithm/container.h>

#include "diagnosis/diagnose.h"
#include "findings/rules.h"
#include "runtimes/spinners.h"
#include "scenario/what_if.h"

namespace cpulens {
namespace {

bool EndsSpin(const Spin& spin, const std::map<std::string, std::string>& variables, const Present& now,
              const ContainerFacts& after) {
  const Spinner* spinner = FindSpinner(spin.spinner);
  if (spinner == nullptr) return false;
  const auto is_set = [&](const SetEnv& setting) {
    const auto value = variables.find(setting.name);
    return value != variables.end() && absl::EqualsIgnoreCase(value->second, setting.value);
  };
  for (size_t i = 0; i < after.runtimes.size(); ++i) {
    const RuntimeReport& was = now.report.runtimes[i];
    if (was.runtime.name == spinner->runtime && was.cpus() != 1 &&
        EvaluateRuntime(after.runtimes[i], nullptr, {}).cpus() == 1)
      return true;
  }
  return absl::c_all_of(SettingsAgainst(spin), is_set);
}

}  // namespace

// Only a trial tells what another count or limit does to the throttling. But one that its limit alone holds back stays
// as it is under the same limit.
void ChangeLoad(const Present& now, const WhatIf& change, const CpuResources& spec, ContainerFacts& after) {
  const bool held_by_limit = absl::c_any_of(
      now.report.findings, [](const Finding& finding) { return finding.kind == &kThrottledByLimit.kind; });
  const Limits old = now.facts.limits.value_or(Limits());
  const Limits limits = after.limits.value_or(Limits());
  if (!held_by_limit || limits.EffectiveQuota() != old.EffectiveQuota()) after.constraint.reset();
  if (after.spins.empty()) return;
  const auto variables = ChangedVariables(change, spec, after, {});
  std::erase_if(after.spins, [&](const Spin& spin) { return EndsSpin(spin, variables, now, after); });
}

}  // namespace cpulens
