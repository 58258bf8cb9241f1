#include <absl/algorithm/container.h>

#include <algorithm>
#include <functional>

#include "diagnosis/diagnose.h"
#include "kube/derived_values.h"
#include "model/phrases.h"
#include "runtimes/kinds.h"
#include "scenario/explain.h"
#include "scenario/patch_safety.h"
#include "scenario/placing.h"
#include "scenario/pool_advice.h"
#include "scenario/proof.h"

namespace cpulens {
namespace {

using Advice = std::function<std::vector<Fix>(const Target&)>;

template <typename... Kinds>
bool HasOnly(const Fix& fix) {
  return absl::c_all_of(fix.edits, [](const Edit& edit) { return (std::holds_alternative<Kinds>(edit) || ...); });
}

std::string RestartStep(const Platform& platform) {
  if (platform.is_pod()) return "Restart the pod";
  const bool as_a_whole = platform.kind != Platform::Kind::kCgroup && platform.kind != Platform::Kind::kLxc;
  return absl::StrCat("Restart the ", as_a_whole ? NounFor(platform) : "program");
}

// No gain is promised, since the counters do not tell whether there is one.
const char* WhatToExpect(const Finding& finding, const std::optional<Constraint>& constraint) {
  if (!constraint || finding.throttles != Throttles::kByCount) return nullptr;
  if (constraint->throttled_at_times) {
    return "It was throttled for only a part of this window. A lower count can shorten those stalls, but can slow its "
           "bursts at other times, which then have fewer CPUs.";
  }
  if (!constraint->throttles())
    return "It is hardly throttled now, and a lower count can slow its bursts, which then have fewer CPUs.";
  if (finding.severity != Severity::kWarning) return nullptr;
  if (constraint->state == LoadState::kAtLimit)
    return "It uses all of its limit. Fix the count first; if its usage stays at the limit, raise the limit.";
  return "It is throttled in bursts. A lower count can shorten the stalls, but the work then waits in its own queue "
         "and may get no faster. With --sample 10s, cpulens finds the limit that ends the stalls.";
}

// The fix of one finding.
class FixSearch {
 public:
  FixSearch(const Finding& finding, const FixGoal& goal, const ContainerFacts& facts, const Site& site, Prover& prover)
      : finding_(finding),
        goal_(goal),
        facts_(facts),
        site_(site),
        container_(site.container),
        runtime_(goal.runtime ? &container_.runtimes[*goal.runtime] : nullptr),
        prover_(prover) {}

  Fix Run() {
    Fix fix = BestFix();
    const bool limit_was_offered = std::erase(fix.alternatives, kRaiseLimit) > 0;
    const bool in_excess = finding_.kind->miscount == Miscount::kTooMany;
    if (in_excess && (limit_was_offered || !container_.in_pod())) OfferHigherLimit(fix);
    return fix;
  }

 private:
  Fix BestFix() {
    if (!goal_.pools.empty()) {
      const auto advise = [this](const Target& target) {
        return std::vector{AdvisePools(goal_, facts_.pools, runtime_, target)};
      };
      return Search(advise).value_or(SizePoolByHand(goal_.pools.front().ShareOf(goal_.cpus)));
    }
    if (goal_.restart) return Restart();
    if (goal_.unbind) return Search([this](const Target&) { return kind().advise_unbinding(); }).value_or(ByHand());
    Fix fix = Pin().value_or(ByHand());
    if (const auto upgrade = FindUpgrade(finding_, *runtime_, prover_)) {
      if (fix.Has<Upgrade>()) fix = {};
      fix.edits.insert(fix.edits.begin(), upgrade->edit);
      NoteSideEffect(upgrade->after, fix);
    }
    if (goal_.limit_will_do) OfferLimit(fix);
    if (kind().processes.started_by_kuberay) OfferKubeRaysCount(fix);
    return fix;
  }

  const RuntimeKind& kind() const { return KindOf(runtime_->runtime); }

  Target Fixed(int cpus) const {
    return {.cpus = cpus, .in_pod = container_.in_pod(), .ray_count_place = container_.manifest.ray_count_place};
  }

  std::optional<Fix> Pin() {
    return Search([this](const Target& target) { return kind().advise(runtime_->runtime, target); });
  }

  Fix ByHand() const {
    const char* cause = runtime_->may_have_chosen()
                            ? "The program chose its count for itself, so a variable may not help"
                            : "No setting that cpulens knows would do";
    return {{Manual{absl::StrCat(cause, ": look for the program's own setting",
                                 goal_.unbind ? "" : absl::StrCat(", and make it ", goal_.cpus))}}};
  }

  // First what a patch can do, and of that what follows a resize. One CPU more can be needed to avoid another warning.
  std::optional<Fix> Search(const Advice& advise) {
    std::vector<Target> targets = {Fixed(goal_.cpus)};
    if (goal_.follows && container_.in_pod() && !MayBeBoosted(container_))
      targets.insert(targets.begin(), FollowingTarget(goal_.cpus, *goal_.follows));
    std::vector<std::vector<Fix>> advice;
    std::transform(targets.begin(), targets.end(), std::back_inserter(advice), advise);
    for (const Way way : {Way::kFree, Way::kKeeping}) {
      for (size_t i = 0; i < advice.back().size(); ++i) {
        for (size_t t = 0; t < targets.size() && HasOnly<SetEnv, AppendToEnv>(advice[t][i]); ++t) {
          if (auto fix = Try(advice[t][i], way, targets[t])) return fix;
        }
      }
    }
    for (const Target& target : {Fixed(goal_.cpus), Fixed(goal_.cpus + 1)}) {
      for (const Fix& candidate : advise(target)) {
        if (auto fix = Try(candidate, Way::kByHand, target)) return fix;
      }
    }
    return std::nullopt;
  }

  std::optional<Fix> Try(const Fix& advice, Way way, const Target& target) {
    std::optional<Fix> fix = Place(advice, way, site_);
    if (!fix || HasOnly<Manual>(*fix)) return fix;
    const auto after = prover_.Prove(finding_, ChangeOf(*fix, finding_, target.cpus, facts_));
    if (!after) return std::nullopt;
    int cpus = target.cpus;
    if (goal_.pools.empty() && !goal_.unbind) {
      cpus = after->runtimes[goal_.runtime.value_or(0)].cpus().value_or(0);
      // The downward API gives the node's allocatable CPUs, which are not quite those of the cpuset.
      const bool whole_node = !target.reference.empty() && !runtime_->limits.EffectiveQuota() &&
                              goal_.follows == FromResources::Amount::kLimit;
      if (whole_node ? IsFar(cpus, target.cpus) : cpus != target.cpus) return std::nullopt;
    } else if (!target.reference.empty() && !goal_.unbind && !HasLimitOf(target.cpus)) {
      return std::nullopt;
    }
    if (!target.reference.empty()) SayWhatItGives(advice, target, cpus, *fix);
    AddCautions(*fix);
    if (runtime_ != nullptr) NoteSideEffect(after->runtimes[goal_.runtime.value_or(0)], *fix);
    return fix;
  }

  static bool IsFar(int a, int b) { return std::max(a, b) >= 2 * std::min(a, b); }

  bool HasLimitOf(int cpus) const {
    const auto quota = facts_.limits.value_or(Limits()).ContainerQuota();
    const auto& spec = container_.manifest.spec;
    return spec ? WholeCpus(spec->limit.value_or(0)) == cpus : quota && quota->RoundedUp() == cpus;
  }

  void SayWhatItGives(const Fix& advice, const Target& target, int cpus, Fix& fix) const {
    const Edit& edit = advice.edits.front();
    const auto* set = std::get_if<SetEnv>(&edit);
    const std::string text =
        set != nullptr ? absl::StrCat(set->name, "=", set->value) : std::get<AppendToEnv>(edit).words;
    const char* source = goal_.follows == FromResources::Amount::kRequest    ? "its request"
                         : facts_.limits.value_or(Limits()).ContainerQuota() ? "its limit"
                                                                             : "the node's allocatable CPUs";
    fix.cautions.insert(
        fix.cautions.begin(),
        absl::StrCat("Today that gives ", absl::StrReplaceAll(text, {{target.reference, absl::StrCat(cpus)}}),
                     ". At each start it follows ", source, ", rounded up."));
  }

  void AddCautions(Fix& fix) const {
    if (runtime_ == nullptr || (!fix.Has<SetEnv>() && !fix.Has<AppendToEnv>())) return;
    if (runtime_->may_have_chosen())
      fix.cautions.emplace_back(
          "The program may have chosen its count for itself, so a variable may not help: look for its own setting.");
    if (runtime_->runtime.inputs.cleared && container_.in_pod() && runtime_->pid != 0)
      fix.cautions.emplace_back("Its start script clears the environment, so it has to pass this variable on.");
  }

  void NoteSideEffect(const RuntimeReport& after, Fix& fix) const {
    if (kind().side_effect == nullptr) return;
    const auto memory = container_.manifest.memory_limit_bytes;
    const auto caution = kind().side_effect({runtime_->runtime, runtime_->by_rule, runtime_->cpus_at_start, memory},
                                            {after.runtime, after.by_rule, after.cpus(), memory});
    if (caution) fix.Add({.cautions = {*caution}});
  }

  void OfferLimit(Fix& fix) {
    const Millicpus limit = std::max<Millicpus>(container_.request.value_or(0), Millicpus{1000} * goal_.cpus);
    if (!prover_.Prove(finding_, {.limit = limit})) return;
    if (container_.in_pod()) {
      fix.alternatives.emplace_back("set a CPU limit, which this JVM prefers to shares");
    } else {
      fix.other_limit = WholeCpus(limit);
    }
  }

  // As many CPUs as its count or its pools can keep busy.
  void OfferHigherLimit(Fix& fix) {
    int cpus = runtime_ != nullptr ? runtime_->cpus().value_or(1) : 1;
    for (const FixGoal::OfPool& aim : goal_.pools)
      cpus = std::max(cpus, facts_.pools[aim.index].size + facts_.pools[aim.index].others);
    cpus = std::min(cpus, facts_.limits.value_or(Limits()).cpuset_cpus);
    if (!prover_.Prove(finding_, {.limit = Millicpus{1000} * cpus})) return;
    if (container_.in_pod()) {
      fix.alternatives.push_back(absl::StrCat(kRaiseLimit, " to ", cpus));
    } else {
      fix.other_limit = cpus;
    }
  }

  void OfferKubeRaysCount(Fix& fix) {
    const Manifest& manifest = container_.manifest;
    const auto& stated = runtime_->runtime.override;
    const auto cpus = KubeRayCpus(manifest.from_template.value_or(manifest.spec.value_or(CpuResources())));
    if (!stated || stated->from_environment || !cpus || manifest.ray_count_place == RayCountPlace::kCommand) return;
    if (!prover_.Prove(finding_, {.own_setting = {{.runtime = goal_.runtime, .cpus = *cpus}}})) return;
    const char* key = manifest.ray_count_place == RayCountPlace::kGroupResources ? "CPU" : "num-cpus";
    fix.alternatives.push_back(absl::StrCat("leave ", key, " out, so that it follows the limit"));
  }

  // The API server refuses a resize policy in a pod that never restarts, and on an init container.
  Fix Restart() {
    const Manifest& manifest = container_.manifest;
    const bool may_have_policy = container_.in_pod() && !manifest.never_restarts &&
                                 manifest.kind != ContainerKind::kInit && !manifest.to_patch().restarts_on_cpu_resize;
    const bool may_be_boosted = goal_.shrank && WasResizedDown(container_) && !runtime_->by_rule.resizes_itself;
    if (auto pin = may_be_boosted ? Pin() : std::nullopt) {
      pin->edits.insert(pin->edits.begin(),
                        {Manual{RestartStep(container_.platform)},
                         Manual{"Only if it is given more CPUs at each start, as by a CPU boost, also pin its count"}});
      if (may_have_policy)
        pin->alternatives.emplace_back("have each resize restart it: resizePolicy for cpu with RestartContainer");
      return *std::move(pin);
    }
    if (!may_have_policy) return {{Manual{RestartStep(container_.platform)}}};
    Fix fix{{RestartOnResize{manifest.to_patch().restarts_on_memory_resize}}};
    if (!manifest.spec) fix.cautions.emplace_back("The API server refuses that in a pod whose restartPolicy is Never.");
    return fix;
  }

  const Finding& finding_;
  const FixGoal& goal_;
  const ContainerFacts& facts_;
  const Site& site_;
  const ContainerReport& container_;
  const RuntimeReport* runtime_;  // Null only where the goal has pools.
  Prover& prover_;
};

}  // namespace

void AddFixes(const ContainerFacts& facts, const NodeModel& node, const OwnFile* own_file, ContainerReport& report) {
  const Site site{report, own_file};
  Prover prover(facts, report, node);
  for (Finding& finding : report.findings) {
    if (finding.goal) {
      finding.fix = FixSearch(finding, *finding.goal, facts, site, prover).Run();
    } else if (finding.throttles == Throttles::kBySpinning) {
      finding.fix = Place(finding.fix, Way::kFree, site).value_or(finding.fix);
    } else if (finding.fix.Has<SetResources>() && !prover.Prove(finding, ChangeOf(finding.fix, finding, 0, facts))) {
      finding.fix.edits = {Manual{"State the request and the limit that it needs in the template"}};
    }
    if (const char* outlook = WhatToExpect(finding, report.constraint)) finding.fix.cautions.emplace_back(outlook);
    finding.fix.platform = report.platform;
    // kubectl cpulens needs an agent, and there may be none.
    if (report.from_inside && finding.confirm.empty()) finding.confirm = "cpulens --list";
    GuardPatch(facts, site, prover, finding);
  }
}

}  // namespace cpulens
