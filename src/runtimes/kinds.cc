#include "runtimes/kinds.h"

#include <absl/algorithm/container.h>

#include <set>
#include <stdexcept>

#include "runtimes/inputs.h"

namespace cpulens {

// Each is defined in its runtime's own file. They are detected in this order, which Search refers to.
#define CPULENS_RUNTIME_KINDS(KIND) \
  KIND(HotspotKind)                 \
  KIND(OpenJ9Kind)                  \
  KIND(RayKind)                     \
  KIND(ErlangKind)                  \
  KIND(NginxKind)                   \
  KIND(HaproxyKind)                 \
  KIND(EnvoyKind)                   \
  KIND(GoKind)                      \
  KIND(DotnetKind)                  \
  KIND(BunKind)                     \
  KIND(NodeKind)                    \
  KIND(PythonKind)                  \
  KIND(RubyKind)                    \
  KIND(RustKind)                    \
  KIND(OpenMpKind)                  \
  KIND(OpenBlasKind)

#define CPULENS_DECLARE_KIND(Make) RuntimeKind Make();
#define CPULENS_MAKE_KIND(Make) Make(),
CPULENS_RUNTIME_KINDS(CPULENS_DECLARE_KIND)

const std::vector<RuntimeKind>& AllKinds() {
  static const std::vector<RuntimeKind> kKinds = {CPULENS_RUNTIME_KINDS(CPULENS_MAKE_KIND)};
  return kKinds;
}

namespace {

const RuntimeKind* KindOrNull(string_view id) {
  for (const RuntimeKind& kind : AllKinds()) {
    if (id == kind.names.id) return &kind;
  }
  return nullptr;
}

bool IsNewerThanTested(const Releases& releases, const Version& version) {
  Version tested = releases.newest_tested;
  tested.given = tested.parts[1] == 0 ? 1 : 2;
  return tested != Version() && version > tested && !tested.Covers(version);
}

}  // namespace

const RuntimeKind& KindOf(string_view id) {
  if (const RuntimeKind* kind = KindOrNull(id)) return *kind;
  throw std::out_of_range("no such runtime");
}

Details DecodeDetails(const std::string& runtime, const JsonIn* fields) {
  const RuntimeKind* kind = KindOrNull(runtime);
  if (kind == nullptr) throw DecodeError("is one that this release does not know");
  return kind->decode_details == nullptr || fields == nullptr ? Details() : kind->decode_details(*fields);
}

Detections Detect(ProcessView& process) {
  Detections all;
  bool owned = false;
  for (const RuntimeKind& kind : AllKinds()) {
    if (kind.search != Search::kEverywhere && owned) continue;
    if (kind.search == Search::kLastResort && !all.found.empty()) continue;
    Detection detection = kind.detect(process);
    owned = owned || detection.owns_executable;
    all.still_starting = all.still_starting || detection.still_starting;
    if (!detection.runtime) continue;
    if (!kind.reads.variables.empty()) NoteVariables(process.ReadLaunch(), *detection.runtime);
    all.found.push_back({*std::move(detection.runtime), detection.started_unix_ms, std::move(detection.addresses)});
  }
  return all;
}

// A program that embeds an interpreter or loads a library has threads of its own as well.
bool Started(const RuntimeKind& kind, const Pool& pool) {
  const bool is_guest = kind.sizing == Sizing::kLibrary || kind.processes.threads_take_turns;
  return StartsWithAny(pool.library, kind.processes.libraries) || (pool.in_program && !is_guest);
}

std::string Describe(const Runtime& runtime) {
  const RuntimeKind& kind = KindOf(runtime);
  if (!runtime.version.empty()) return absl::StrCat(kind.names.title, " ", runtime.version);
  return absl::StrCat(kind.names.title, kind.releases.range_starts.size() > 1 ? " of unknown version" : "");
}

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

std::vector<Version> ReleasesOf(const Runtime& runtime) {
  const Releases& releases = KindOf(runtime).releases;
  string_view text = runtime.version;
  const bool or_later = absl::ConsumeSuffix(&text, kOrLater);
  const auto version = releases.parse(text);
  if (!version) return releases.range_starts;
  std::vector<Version> candidates = {*version};
  if (version->exact() && !or_later) return candidates;
  absl::c_copy_if(releases.range_starts, std::back_inserter(candidates),
                  [&](const Version& first) { return first > *version && (or_later || version->Covers(first)); });
  return candidates;
}

Prediction Predict(const Runtime& runtime, const Settings& settings) {
  const RuntimeKind& kind = KindOf(runtime);
  const auto version = kind.releases.parse(runtime.version);
  const auto releases = ReleasesOf(runtime);
  const auto for_releases = [&](const Settings& assumed) {
    std::vector<Prediction> answers;
    answers.reserve(releases.size());
    for (const Version& release : releases) answers.push_back(kind.predict(runtime, release, assumed));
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
