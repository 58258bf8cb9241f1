#include "scenario/proof.h"

#include <absl/algorithm/container.h>

#include "runtimes/pool_makers.h"

namespace cpulens {
namespace {

bool IsAboutTheSame(const Finding& a, const Finding& b) {
  return a.kind == b.kind && a.runtime == b.runtime && (!a.goal || !b.goal || a.goal->runtime == b.goal->runtime);
}

// A fix of pools leaves the runtime's count as it is, which is then worth no more than a line.
bool Remains(const Finding& finding, const Finding& after) {
  const bool of_pools = finding.goal && !finding.goal->pools.empty();
  return IsAboutTheSame(finding, after) && (!of_pools || !after.goal || !after.goal->pools.empty());
}

WhatIf::OwnSetting OwnSettingOf(const Fix& fix, const FixGoal& goal, int cpus, const ContainerFacts& facts) {
  WhatIf::OwnSetting setting{.cpus = cpus};
  bool any_maker = false;
  for (const size_t index : goal.pools) {
    const PoolMaker* maker = MakerOf(facts.pools[index]);
    any_maker = any_maker || maker != nullptr;
    if (maker != nullptr ? maker->variable == nullptr : fix.Has<Manual>()) setting.pools.push_back(index);
  }
  if (!any_maker && (fix.Has<ConfigLine>() || fix.Has<SetArgument>())) setting.runtime = goal.runtime;
  return setting;
}

}  // namespace

WhatIf ChangeOf(const Fix& fix, const Finding& finding, int cpus, const ContainerFacts& facts) {
  WhatIf change;
  for (const Edit& edit : fix.edits) {
    if (const auto* set = std::get_if<SetEnv>(&edit)) {
      change.env.push_back(*set);
    } else if (const auto* append = std::get_if<AppendToEnv>(&edit)) {
      change.env.push_back({append->name, absl::StrCat("$(", append->name, ") ", append->words)});
    } else if (const auto* resources = std::get_if<SetResources>(&edit)) {
      if (resources->cpu.request) change.request = resources->cpu.request;
      if (resources->cpu.limit) change.limit = resources->cpu.limit;
    } else if (const auto* upgrade = std::get_if<Upgrade>(&edit)) {
      change.versions.push_back({upgrade->runtime, upgrade->version});
    }
  }
  if (finding.goal) change.own_setting = OwnSettingOf(fix, *finding.goal, cpus, facts);
  return change;
}

bool Prover::HoldsFor(const CpuResources& resources, const Finding& finding, WhatIf change) const {
  change.request = resources.request;
  change.limit = resources.limit;
  const ContainerReport before = Suppose(facts_, report_, {change.request, change.limit}, node_).report;
  const ContainerReport after = Suppose(facts_, report_, change, node_).report;
  return FindingsOnlyIn(after, before).empty() &&
         absl::c_none_of(after.findings, [&](const Finding& other) { return Remains(finding, other); });
}

// What a restart alone would bring is not the fix's doing.
bool Prover::WasWarnedOf(const Finding& finding) {
  const auto warns = [&](const ContainerReport& report) {
    return absl::c_any_of(report.findings, [&](const Finding& other) {
      return other.severity == Severity::kWarning && IsAboutTheSame(finding, other);
    });
  };
  if (warns(report_)) return true;
  if (!restarted_) restarted_ = Suppose(facts_, report_, {}, node_).report;
  return warns(*restarted_);
}

std::optional<ContainerReport> Prover::Prove(const Finding& finding, const WhatIf& change) {
  ContainerReport after = Suppose(facts_, report_, change, node_).report;
  for (const Finding& other : after.findings) {
    if (Remains(finding, other) || (other.severity == Severity::kWarning && !WasWarnedOf(other))) return std::nullopt;
  }
  // A count that is merely no longer known proves nothing.
  const auto& goal = finding.goal;
  if (goal && goal->runtime && goal->pools.empty() && !after.runtimes[*goal->runtime].cpus()) return std::nullopt;
  return after;
}

}  // namespace cpulens
