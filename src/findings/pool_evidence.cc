#include "findings/pool_evidence.h"

#include <absl/algorithm/container.h>

#include <algorithm>

#include "model/phrases.h"
#include "runtimes/kinds.h"

namespace cpulens {
namespace {

// Nearly every server has some pool of a smaller size, so below this a doubtful fit is not worth a word.
constexpr int kSmallestDoubtful = 8;

bool Owns(const RuntimeReport& runtime, const Pool& pool) {
  return absl::c_count(pool.owners, Pool::Owner{runtime.runtime.name, runtime.pid}) > 0;
}

bool IsIdlePool(const RuntimeKind& kind, const Pool& pool) {
  return pool.kind == Pool::Kind::kThreads && StartsWithAny(pool.name, kind.processes.idle_pools);
}

void PutConvincingFirst(std::vector<PoolFit>& fits) {
  absl::c_stable_partition(fits, [](const PoolFit& fit) { return fit.convincing; });
}

void KeepInExcess(std::vector<ReferenceCount>& references, const Limits& limits) {
  std::erase_if(references, [&](const ReferenceCount& one) { return !IsInExcess(one.cpus, limits.EffectiveQuota()); });
}

}  // namespace

bool IsInExcess(int cpus, const std::optional<Quota>& quota) {
  return quota && cpus >= 2 * quota->RoundedUp() && cpus >= quota->RoundedUp() + 2;
}

PoolEvidence::PoolEvidence(const ContainerFacts& facts, const std::vector<RuntimeReport>& runtimes)
    : facts_(facts), runtimes_(runtimes) {
  // The processes that another runtime runs have many threads and workers, none of them sized by their own count.
  if (run_by_another()) return;
  for (const Pool& pool : facts.pools) pools_.push_back(&pool);
}

bool PoolEvidence::run_by_another() const {
  return absl::c_any_of(runtimes_,
                        [](const RuntimeReport& runtime) { return KindOf(runtime.runtime).processes.run_others; });
}

std::vector<ReferenceCount> PoolEvidence::NodeReferenceCounts(const Limits& limits) const {
  using Source = ReferenceCount::Source;
  std::vector<ReferenceCount> references = {
      {limits.online_cpus, Source::kNode, "the node's " + Cpus(limits.online_cpus)}};
  if (limits.cpuset_cpus != limits.online_cpus) {
    references.push_back(
        {limits.cpuset_cpus, Source::kNode, absl::StrCat("the ", Cpus(limits.cpuset_cpus), " of its cpuset")});
  }
  if (const auto cores = facts_.node_cores; cores && cores != limits.online_cpus) {
    references.push_back({*cores, Source::kCores, "the node's " + Counted(*cores, "core")});
  }
  return references;
}

std::vector<ReferenceCount> PoolEvidence::ReferenceCountsOf(const RuntimeReport& runtime) const {
  using Source = ReferenceCount::Source;
  std::vector<ReferenceCount> references;
  const std::vector<Count> counts = runtime.Counts();
  if (const auto cpus = runtime.cpus()) references.push_back({*cpus, Source::kOwnCount, "that count"});
  for (size_t i = 1; i < counts.size(); ++i) {
    const auto cpus = counts[i].cpus;
    if (cpus)
      references.push_back({*cpus, Source::kOtherCall, absl::StrCat("the ", Cpus(*cpus), " of ", counts[i].call)});
  }
  // A program can lower a library's count, to the cores for instance, but goes by a variable that is set.
  const bool library = KindOf(runtime.runtime).sizing == Sizing::kLibrary;
  for (ReferenceCount& node : NodeReferenceCounts(runtime.limits)) {
    if (library && (runtime.runtime.override || node.cpus > runtime.cpus().value_or(node.cpus))) continue;
    references.push_back(std::move(node));
  }
  KeepInExcess(references, runtime.limits);
  return references;
}

std::optional<PoolFit> PoolEvidence::BestFit(const Pool& pool, const std::vector<ReferenceCount>& references,
                                             const RuntimeKind* kind) const {
  std::optional<PoolFit> best;
  for (const ReferenceCount& reference : references) {
    auto fit = FitPool(pool, reference, kind, facts_.throttled);
    if (fit && fit->convincing) return fit;
    if (!best && reference.cpus >= kSmallestDoubtful) best = std::move(fit);
  }
  return best;
}

// Whether a runtime that only offers a count is the one to ask about this pool.
bool PoolEvidence::MayHaveSized(const RuntimeReport& runtime, const Pool& pool) const {
  const RuntimeKind& kind = KindOf(runtime.runtime);
  if (kind.sizing == Sizing::kOwnPools || !Owns(runtime, pool) || IsIdlePool(kind, pool)) return false;
  const bool threads = pool.kind == Pool::Kind::kThreads;
  if (kind.sizing == Sizing::kLibrary)
    return threads && (pool.unnamed || pool.owners.size() == 1) && pool.maker.empty();
  // Where the interpreter's own threads take turns, those with a name are an extension's.
  return !threads || ((pool.unnamed || !kind.processes.threads_take_turns) && !IsALibrarys(pool));
}

bool PoolEvidence::IsALibrarys(const Pool& pool) const {
  return absl::c_any_of(runtimes_, [&](const RuntimeReport& runtime) {
    const RuntimeKind& kind = KindOf(runtime.runtime);
    return kind.sizing == Sizing::kLibrary && MayHaveSized(runtime, pool) &&
           BestFit(pool, ReferenceCountsOf(runtime), &kind);
  });
}

std::vector<PoolFit> PoolEvidence::InExcess(const RuntimeReport& runtime) const {
  std::vector<PoolFit> fits;
  for (const Pool* pool : pools_) {
    if (!MayHaveSized(runtime, *pool)) continue;
    if (auto fit = BestFit(*pool, ReferenceCountsOf(runtime), &KindOf(runtime.runtime)))
      fits.push_back(*std::move(fit));
  }
  PutConvincingFirst(fits);
  return fits;
}

std::optional<PoolFit> PoolEvidence::SizedBy(const RuntimeReport& runtime, int cpus) const {
  for (const Pool* pool : pools_) {
    if (!MayHaveSized(runtime, *pool)) continue;
    auto fit = FitPool(*pool, {cpus, ReferenceCount::Source::kOwnCount, "that count"}, &KindOf(runtime.runtime), false);
    if (fit && fit->convincing) return fit;
  }
  return std::nullopt;
}

bool PoolEvidence::AccountsFor(const RuntimeReport& runtime, const Pool& pool) const {
  const RuntimeKind& kind = KindOf(runtime.runtime);
  if (!Owns(runtime, pool) || kind.sizing == Sizing::kLibrary) return false;
  if (IsIdlePool(kind, pool)) return true;
  if (kind.sizing == Sizing::kApplication) return MayHaveSized(runtime, pool);
  const int largest = std::max(runtime.cpus().value_or(0), runtime.cpus_at_start.value_or(0));
  return pool.unnamed || pool.kind == Pool::Kind::kProcesses || IsInExcess(largest, runtime.limits.EffectiveQuota());
}

std::vector<PoolFit> PoolEvidence::Unaccounted() const {
  std::vector<PoolFit> fits;
  // Where processes cannot be read, any pool may be a runtime's.
  if (facts_.state != State::kOk || !facts_.limits || pools_.empty()) return fits;
  std::vector<ReferenceCount> references = NodeReferenceCounts(*facts_.limits);
  KeepInExcess(references, *facts_.limits);
  for (const Pool* pool : pools_) {
    auto fit = BestFit(*pool, references, nullptr);
    if (!fit || IsALibrarys(*pool)) continue;
    const auto any_runtime = [&](const auto& holds) { return absl::c_any_of(runtimes_, holds); };
    if (any_runtime([&](const RuntimeReport& runtime) { return AccountsFor(runtime, *pool); })) continue;
    // A program on a runtime that counts rightly has many pools that grow with its work, and hardly a way to learn
    // the node's count.
    const bool counts_rightly = any_runtime([&](const RuntimeReport& runtime) {
      return Owns(runtime, *pool) && KindOf(runtime.runtime).sizing == Sizing::kOwnPools && runtime.cpus();
    });
    if (counts_rightly && pool->maker.empty()) {
      if (pool->size != fit->reference.cpus || fit->reference.source != ReferenceCount::Source::kNode) continue;
      fit->convincing = false;
      fit->because = "Its runtime does not count that many, so this may be chance.";
    }
    fits.push_back(*std::move(fit));
  }
  PutConvincingFirst(fits);
  return fits;
}

FixGoal PoolEvidence::GoalOfQuota(const Quota& quota, const std::vector<PoolFit>& fits) const {
  FixGoal goal{.cpus = quota.RoundedUp(), .follows = FromResources::Amount::kLimit};
  for (const PoolFit& fit : fits) {
    if (goal.pools.empty() || fit.convincing) goal.pools.push_back(IndexOf(fit));
  }
  return goal;
}

}  // namespace cpulens
