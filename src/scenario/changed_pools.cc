#include <algorithm>

#include "diagnosis/diagnose.h"
#include "findings/pool_evidence.h"
#include "runtimes/kinds.h"
#include "runtimes/pool_makers.h"
#include "scenario/what_if.h"

namespace cpulens {
namespace {

// Of the calls that gave `cpus`, it is not known which one the program asks, so the largest answer stands.
std::optional<int> SameCallsAfter(int cpus, const RuntimeReport& was, const RuntimeReport& then) {
  std::optional<int> most;
  for (const Count& old : was.Counts()) {
    for (const Count& count : then.Counts()) {
      if (old.cpus == cpus && count.call == old.call) most = std::max(most, count.cpus);
    }
  }
  return most;
}

std::optional<int> NodeCountAfter(const ReferenceCount& reference, const Limits& old, const ContainerFacts& after) {
  if (reference.source == ReferenceCount::Source::kCores) return after.node_cores;
  const Limits& limits = after.limits.value_or(old);
  return reference.cpus == old.online_cpus ? limits.online_cpus : limits.cpuset_cpus;
}

class PoolChanger {
 public:
  PoolChanger(const Present& now, ContainerFacts& after)
      : now_(now), after_(after), evidence_(now.facts, now.report.runtimes), sizes_(now.facts.pools.size()) {}

  void FollowCounts() {
    for (size_t i = 0; i < after_.runtimes.size(); ++i) {
      const RuntimeReport& was = now_.report.runtimes[i];
      const RuntimeReport then = EvaluateRuntime(after_.runtimes[i], nullptr, {});
      const Sizing sizing = KindOf(was.runtime).sizing;
      if (sizing == Sizing::kOwnPools && then.cpus() != was.cpus())
        resized_owners_.push_back({was.runtime.name, was.pid});
      std::vector<PoolFit> fits = evidence_.InExcess(was);
      if (auto fit = was.cpus() ? evidence_.SizedBy(was, *was.cpus()) : std::nullopt) fits.push_back(*std::move(fit));
      for (const PoolFit& fit : fits) {
        const auto source = fit.reference.source;
        // A library obeys its variable, whatever its threads were sized by.
        const bool told = then.cause() == Cause::kOverride &&
                          (source == ReferenceCount::Source::kOwnCount || sizing == Sizing::kLibrary);
        if (told) {
          Move(fit, then.cpus());
        } else if (source <= ReferenceCount::Source::kOtherCall) {
          Move(fit, SameCallsAfter(fit.reference.cpus, was, then));
        } else {
          Move(fit, NodeCountAfter(fit.reference, was.limits, after_));
        }
      }
    }
    for (const PoolFit& fit : evidence_.Unaccounted())
      Move(fit, NodeCountAfter(fit.reference, now_.facts.limits.value_or(Limits()), after_));
  }

  void FollowSettings(const WhatIf& change, const std::map<std::string, std::string>& variables) {
    for (size_t i = 0; i < sizes_.size(); ++i) {
      const PoolMaker* maker = MakerOf(now_.facts.pools[i]);
      const auto value =
          maker != nullptr && maker->variable != nullptr ? variables.find(maker->variable) : variables.end();
      if (const auto size = value != variables.end() ? SizeSetBy(*maker, value->second) : std::nullopt)
        sizes_[i] = size;
    }
    if (!change.own_setting) return;
    for (const size_t pool : change.own_setting->pools) sizes_[pool] = change.own_setting->cpus;
  }

  // The pools of a runtime that sizes them itself go with its count, in ways of its own.
  void Finish() {
    for (size_t i = 0; i < sizes_.size(); ++i) {
      Pool& pool = after_.pools[i];
      if (sizes_[i] && sizes_[i] != pool.size) pool.stated = 0;
      pool.size = sizes_[i].value_or(pool.size);
    }
    std::erase_if(after_.pools, [&](const Pool& pool) {
      return std::find_first_of(pool.owners.begin(), pool.owners.end(), resized_owners_.begin(),
                                resized_owners_.end()) != pool.owners.end();
    });
  }

 private:
  // A fit that may be chance is not made more of.
  void Move(const PoolFit& fit, std::optional<int> cpus) {
    const int old = fit.reference.cpus;
    if (!cpus || cpus == old || (!fit.convincing && cpus > old)) return;
    const int for_each_cpu = fit.pool->kind == Pool::Kind::kProcesses && fit.pool->size >= 2 * old ? 2 : 1;
    const int size = std::max(1, fit.pool->size + for_each_cpu * (*cpus - old));
    std::optional<int>& kept = sizes_[evidence_.IndexOf(fit)];
    kept = std::min(kept.value_or(size), size);
  }

  const Present& now_;
  ContainerFacts& after_;
  const PoolEvidence evidence_;
  std::vector<std::optional<int>> sizes_;
  std::vector<Pool::Owner> resized_owners_;
};

}  // namespace

void ChangePools(const Present& now, const WhatIf& change, const CpuResources& spec, ContainerFacts& after) {
  if (after.pools.empty()) return;
  PoolChanger changer(now, after);
  changer.FollowCounts();
  changer.FollowSettings(change, ChangedVariables(change, spec, after, {}));
  changer.Finish();
}

}  // namespace cpulens
