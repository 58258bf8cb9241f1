
#include <algorithm>

#include "runtimes/kinds.h"
#include "scenario/proof.h"

namespace cpulens {
namespace {

// Rounding down and Go's minimum of 2 are good enough. A count from the request would be right only by chance.
bool MeetsGoal(const FixGoal& goal, const RuntimeReport& now, const RuntimeReport& after) {
  const int cpus = after.cpus().value_or(0);
  const bool by_request = after.cause() == Cause::kShares || after.cause() == Cause::kSharesReadAsUnset;
  return cpus >= std::max(1, goal.cpus - 1) && cpus <= std::max(2, goal.cpus) && !by_request &&
         (cpus != now.cpus() || now.cause() == Cause::kShares);
}

}  // namespace

std::optional<ProvenUpgrade> FindUpgrade(const Finding& finding, const RuntimeReport& runtime, Prover& prover) {
  const RuntimeKind& kind = KindOf(runtime.runtime);
  const Releases& releases = kind.releases;
  const FixGoal& goal = finding.goal.value();
  const auto present = releases.parse(runtime.runtime.version);
  // An upgrade is no cure for a count that a restart corrects, or that someone has set.
  const bool counted_here = runtime.fresh_cpus == runtime.cpus() && runtime.cause() != Cause::kOverride;
  if (!present || !counted_here) return std::nullopt;

  const auto prove = [&](const std::string& version) -> std::optional<RuntimeReport> {
    const auto after = prover.Prove(finding, {.versions = {Runtime{kind.names.id, version}}});
    if (!after || !MeetsGoal(goal, runtime, after->runtimes[goal.runtime.value_or(0)])) return std::nullopt;
    return after->runtimes[goal.runtime.value_or(0)];
  };
  if (const auto rebuilt = releases.rebuild_step != nullptr ? prove(runtime.runtime.version) : std::nullopt)
    return ProvenUpgrade{
        {.runtime = kind.names.id, .version = runtime.runtime.version, .rebuild = releases.rebuild_step}, *rebuilt};

  std::optional<ProvenUpgrade> first;
  int line = 0;
  for (const Version& release : releases.range_starts) {
    if (release <= *present) continue;
    if (first && release.line() != line) break;
    const std::string version = releases.spell != nullptr ? releases.spell(release) : release.ToString();
    const auto then = prove(version);
    if (!then) {
      first.reset();
    } else if (!first) {
      const char* note = releases.upgrade_note;
      first = {
          {kind.names.id, version, absl::StrCat(kind.names.title, " ", version), false, note != nullptr ? note : ""},
          *then};
      line = release.line();
    }
  }
  return first;
}

}  // namespace cpulens
