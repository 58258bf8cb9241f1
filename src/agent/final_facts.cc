#include "agent/final_facts.h"

#include <absl/algorithm/container.h>

#include <tuple>

namespace cpulens {
namespace {

auto RichnessOf(const ContainerFacts& facts) {
  const auto observed = absl::c_count_if(
      facts.runtimes, [](const RuntimeFacts& runtime) { return runtime.detected.observed.cpus.has_value(); });
  return std::tuple(facts.runtimes.size(), observed, facts.pools.size(), facts.problems.empty(),
                    CompletenessOf(facts.manifest));
}

}  // namespace

int CompletenessOf(const Manifest& manifest) {
  if (manifest.obstacle == Obstacle::kNoApi) return 0;
  // Only the owner tells these. Without it a CronJob's pod looks like that of a plain Job.
  const bool owner_is_read =
      manifest.in_template || manifest.obstacle == Obstacle::kInjected || manifest.obstacle == Obstacle::kOperator;
  return owner_is_read ? kWholeManifest : 1;
}

void FinalFacts::NoteChange(absl::Time now, double usage, ContainerFacts before,
                            const std::optional<ContainerFacts>& after) {
  Expire(now, usage);
  if (facts_ && RichnessOf(before) >= RichnessOf(*facts_)) Forget();
  if (facts_ || (after && RichnessOf(*after) >= RichnessOf(before))) return;
  facts_ = std::make_unique<ContainerFacts>(std::move(before));
  time_ = now;
  usage_ = usage;
}

void FinalFacts::Expire(absl::Time now, double usage) {
  if (now - time_ > absl::Hours(1) || usage > 2 * usage_) Forget();
}

}  // namespace cpulens
