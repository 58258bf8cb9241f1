#include "runtimes/rules.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <algorithm>

#include "runtimes/counting.h"

namespace cpulens {
namespace {

// The releases to try for a version that may be partial or absent.
std::vector<Version> Candidates(const Rule& rule, const std::optional<Version>& version) {
  if (!version) return rule.stretches;
  std::vector<Version> candidates = {*version};
  if (version->exact()) return candidates;
  std::copy_if(rule.stretches.begin(), rule.stretches.end(), std::back_inserter(candidates),
               [&](const Version& first) { return version->Covers(first) && first != *version; });
  return candidates;
}

bool IsNewerThanTested(const Rule& rule, const Version& version) {
  Version tested = rule.newest_tested;
  tested.given = tested.parts[1] == 0 ? 1 : 2;
  return tested != Version() && version > tested && !tested.Covers(version);
}

}  // namespace

std::optional<string_view> Launch::Env(string_view name) const {
  // The first one wins, as in getenv.
  for (const string_view entry : env) {
    if (absl::StartsWith(entry, name) && entry.size() > name.size() && entry[name.size()] == '=') {
      return entry.substr(name.size() + 1);
    }
  }
  return std::nullopt;
}

std::optional<string_view> Launch::Build(const std::string& name) const {
  const auto found = build.find(name);
  return found == build.end() ? std::nullopt : std::optional<string_view>(found->second);
}

const std::vector<Rule>& AllRules() {
  static const std::vector<Rule> kRules = {HotspotRule(), OpenJ9Rule(), GoRule(),      DotnetRule(), NodeRule(),
                                           RayRule(),     PythonRule(), ErlangRule(),  RustRule(),   RubyRule(),
                                           NginxRule(),   OpenMpRule(), OpenBlasRule()};
  return kRules;
}

const Rule* FindRule(string_view name) {
  for (const Rule& rule : AllRules()) {
    if (name == rule.name) return &rule;
  }
  return nullptr;
}

std::optional<Version> ParseRuntimeVersion(string_view name, string_view text) {
  return name == "jvm" ? ParseJavaVersion(text) : ParseVersion(text);
}

void Configure(const Launch& launch, Runtime& runtime) {
  if (launch.Build("libc") == "musl") runtime.traits[trait::kMusl] = 1;
  if (const auto configure = FindRule(runtime.name)->configure) configure(launch, runtime);
}

Prediction Predict(const Runtime& runtime, const Settings& settings) {
  const Rule& rule = *FindRule(runtime.name);
  const auto version = ParseRuntimeVersion(runtime.name, runtime.version);
  const auto for_releases = [&](const Settings& assumed) {
    std::vector<Prediction> answers;
    for (const Version& release : Candidates(rule, version)) answers.push_back(rule.predict(runtime, release, assumed));
    return Consensus(answers, absl::StrCat("which release of ", version ? Describe(runtime) : rule.title, " it is"));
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
  if (version && IsNewerThanTested(rule, *version)) {
    prediction.notes.push_back(
        absl::StrCat(Describe(runtime), " is newer than any version tested, so the newest ", "known rule is applied."));
  }
  return prediction;
}

std::string Describe(const Runtime& runtime) {
  const Rule& rule = *FindRule(runtime.name);
  if (!runtime.version.empty()) return absl::StrCat(rule.title, " ", runtime.version);
  return rule.stretches.size() > 1 ? absl::StrCat(rule.title, " of unknown version") : rule.title;
}

}  // namespace cpulens
