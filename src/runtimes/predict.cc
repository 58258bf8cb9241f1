#include "runtimes/predict.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <set>

#include "runtimes/kinds.h"

namespace cpulens {
namespace {

// The releases to try for a version that may be partial or absent.
std::vector<Version> Candidates(const Releases& releases, const std::optional<Version>& version) {
  if (!version) return releases.range_starts;
  std::vector<Version> candidates = {*version};
  if (version->exact()) return candidates;
  absl::c_copy_if(releases.range_starts, std::back_inserter(candidates),
                  [&](const Version& first) { return version->Covers(first) && first != *version; });
  return candidates;
}

bool IsNewerThanTested(const Releases& releases, const Version& version) {
  Version tested = releases.newest_tested;
  tested.given = tested.parts[1] == 0 ? 1 : 2;
  return tested != Version() && version > tested && !tested.Covers(version);
}

}  // namespace

Prediction Consensus(const std::vector<Prediction>& answers, string_view doubt) {
  Prediction agreed = answers.back();
  std::set<int> seen;
  bool same_cpus = true;
  for (const Prediction& answer : answers) {
    if (answer.cpus) seen.insert(*answer.cpus);
    same_cpus = same_cpus && answer.cpus == agreed.cpus;
    agreed.resizes_itself = agreed.resizes_itself && answer.resizes_itself;
    if (answer.rule != agreed.rule) agreed.rule = kSeveralRules;
    // The cause stands only if they share it: 8 CPUs can be "no quota" to one release and "shares unset" to another.
    if (answer.cause != agreed.cause) agreed.cause = Cause::kUnknown;
    for (Count& count : agreed.counts) {
      const auto other =
          absl::c_find_if(answer.counts, [&](const Count& candidate) { return candidate.call == count.call; });
      if (other != answer.counts.end() && other->cpus != count.cpus) count.cpus = std::nullopt;
    }
  }
  if (!same_cpus) {
    agreed.cpus = std::nullopt;
    agreed.cause = Cause::kUnknown;
    agreed.reason = absl::StrCat("The count depends on ", doubt, ", which is not known");
    absl::StrAppend(&agreed.reason, seen.size() > 1 ? absl::StrCat(": it is ", absl::StrJoin(seen, " or ")) : "", ".");
  } else if (agreed.cpus && (agreed.rule == kSeveralRules || agreed.cause == Cause::kUnknown)) {
    agreed.notes.push_back(absl::StrCat("It is not known ", doubt, ", but every candidate gives ", *agreed.cpus, "."));
  }
  return agreed;
}

Prediction Predict(const Runtime& runtime, const Settings& settings) {
  const RuntimeKind& kind = KindOf(runtime);
  const auto version = kind.releases.parse(runtime.version);
  const auto for_releases = [&](const Settings& assumed) {
    std::vector<Prediction> answers;
    for (const Version& release : Candidates(kind.releases, version))
      answers.push_back(kind.predict(runtime, release, assumed));
    return Consensus(answers,
                     absl::StrCat("which release of ", version ? Describe(runtime) : kind.names.title, " it is"));
  };

  Prediction prediction;
  if (settings.view.access == View::Access::kUnknown) {
    Settings reading = settings;
    reading.view.access = View::Access::kMounted;
    Settings blind = settings;
    blind.view.access = View::Access::kNone;
    prediction = Consensus({for_releases(reading), for_releases(blind)}, "whether it can find its own cgroup");
  } else {
    prediction = for_releases(settings);
  }
  if (version && IsNewerThanTested(kind.releases, *version)) {
    prediction.notes.push_back(
        absl::StrCat(Describe(runtime), " is newer than any version tested, so the newest known rule is applied."));
  }
  return prediction;
}

}  // namespace cpulens
