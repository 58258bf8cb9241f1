// A runtime would work out another count now than it did at its start.
#include "findings/rule.h"

namespace cpulens {
namespace {

std::optional<Finding> FindChangedSinceStart(const RuntimeCase& subject) {
  const RuntimeReport& runtime = subject.runtime;
  const auto& range = runtime.start_range;
  if (!runtime.fresh_cpus || (!runtime.cpus_at_start && !range)) return std::nullopt;
  const int fresh = *runtime.fresh_cpus;
  // With only a range, its nearest end gives the least that has changed.
  const int start = range ? std::clamp(fresh, range->least, range->most) : runtime.cpus_at_start.value_or(fresh);
  if (start == fresh) return std::nullopt;
  std::string why = absl::StrCat(
      runtime.title, runtime.start_doubted ? " may have started with " : " started with ",
      range ? Describe(*range) : Cpus(start), runtime.by_rule.fixed_at_start ? " and would count " : " and counts ",
      fresh, " now. The change came ",
      runtime.changed_at ? "at " + FormatUtc(*runtime.changed_at) : "at a time that cpulens did not see", ". ",
      runtime.by_rule.resizes_itself ? "It resizes itself, but pools that the application sized at start do not."
                                     : "What it sized at start keeps the old size.");
  if (runtime.start_contradicted) absl::StrAppend(&why, " ", runtime.start_evidence);
  if (runtime.start_doubted)
    absl::StrAppend(&why, " Its limits also moved around its start, so that count is a guess.");
  const bool twofold = std::max(start, fresh) >= 2 * std::min(start, fresh);
  const bool lasts = !runtime.by_rule.resizes_itself && !runtime.start_doubted;
  Finding finding{.why = std::move(why), .goal = FixGoal{.cpus = fresh, .restart = true, .shrank = fresh < start}};
  if (fresh < start) finding.throttles = Throttles::kByCount;
  if (twofold && lasts) subject.WarnIfItSizedAPool(start, finding);
  return finding;
}

}  // namespace

extern const FindingRule kChangedSinceStart = {.kind = {"changed_since_start"}, .of_runtime = FindChangedSinceStart};

}  // namespace cpulens
