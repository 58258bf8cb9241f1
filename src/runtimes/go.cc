// Go: runtime/cgroup_linux.go and runtime/proc.go. automaxprocs: maxprocs/maxprocs.go.
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>

#include "runtimes/counting.h"
#include "runtimes/rules.h"

namespace cpulens {
namespace {

constexpr const char* kGomaxprocs = "runtime.GOMAXPROCS";
constexpr Version kContainerAwareGo{1, 25};

// "a=1,b=0"; the last setting of a key wins. Says whether containermaxprocs was among them.
bool ApplyGodebug(string_view list, Runtime& runtime) {
  bool found = false;
  for (const string_view setting : absl::StrSplit(list, ',')) {
    const std::pair<string_view, string_view> pair = absl::StrSplit(setting, absl::MaxSplits('=', 1));
    const bool number = pair.second == "0" || ParseCount(pair.second);
    if (!number || (pair.first != trait::kContainerMaxProcs && pair.first != trait::kUpdateMaxProcs)) continue;
    runtime.traits[std::string(pair.first)] = pair.second == "0" ? 0 : 1;
    found = found || pair.first == trait::kContainerMaxProcs;
  }
  return found;
}

void ConfigureGo(const Launch& launch, Runtime& runtime) {
  const auto module = ParseVersion(launch.Build("go.mod").value_or(""));
  if (module && *module < kContainerAwareGo) ApplyGodebug("containermaxprocs=0,updatemaxprocs=0", runtime);
  ApplyGodebug(launch.Build("DefaultGODEBUG").value_or(""), runtime);
  if (ApplyGodebug(launch.Env("GODEBUG").value_or(""), runtime)) runtime.traits[trait::kGodebugFromEnv] = 1;
  OverrideFromEnv(launch, "GOMAXPROCS", runtime);
  if (launch.Env("GOMAXPROCS")) runtime.traits[trait::kGomaxprocsExists] = 1;
  if (const auto library = launch.Build("automaxprocs")) {
    if (const auto version = ParseVersion(*library)) runtime.library_version = version->ToString();
    runtime.traits.try_emplace(trait::kAutomaxprocs, 1);
  }
}

Answer CountGoDefault(const Runtime& runtime, const Version& version, const Settings& settings) {
  if (version < kContainerAwareGo) return CountAffinity(settings, "Go before 1.25 does not read cgroups");
  if (runtime.Trait(trait::kContainerMaxProcs) == 0) {
    return CountAffinity(settings, runtime.Has(trait::kGodebugFromEnv)
                                       ? "GODEBUG=containermaxprocs=0 makes it ignore the quota"
                                       : "It was built with containermaxprocs=0, the default when go.mod says less "
                                         "than 1.25, and ignores the quota");
  }
  const auto quota = settings.OwnQuota();
  if (!quota) return CountWithoutQuota(settings);
  if (version < Version(1, 26) && settings.view.bind_mounted) {
    return CountAffinity(settings,
                         "Go 1.25 looks for its quota under the wrong path when the container has no "
                         "cgroup namespace, as on cgroup v1");
  }
  if (quota->RoundedUp() < 2 && settings.affinity_cpus() >= 2) {
    return {2, Basis::kQuota, absl::StrCat("It reads its quota of ", Cpus(quota->cpus()), ", but never goes below 2.")};
  }
  return CountQuota(settings, *quota, quota->RoundedUp(), "up");
}

// Nothing if the library leaves Go's own choice alone.
std::optional<Answer> CountAutomaxprocs(const Version& library, const Settings& settings) {
  const bool v2 = settings.limits.cgroup == CgroupVersion::kV2;
  if (!settings.reads_cgroup() || (v2 && (library < Version(1, 5, 1) || !settings.view.at_usual_path))) {
    return std::nullopt;
  }
  // Before 1.5.2 it read cpu.max at the mount's root.
  const auto quota = settings.limits.QuotaAt(v2 && library < Version(1, 5, 2) ? settings.view.visible_ancestors : 0);
  if (!quota) return std::nullopt;
  const int cpus =
      std::max(library < Version(1, 1) ? 2 : 1, library < Version(1, 2) ? quota->RoundedUp() : quota->RoundedDown());
  return Answer{cpus, Basis::kQuota,
                absl::StrCat("automaxprocs reads the quota of ", Cpus(quota->cpus()), " once and sets GOMAXPROCS to ",
                             cpus, ".")};
}

Prediction PredictGomaxprocs(const Runtime& runtime, const Version& version, const Settings& settings) {
  if (auto answer = CountOverride(runtime)) return Conclude("go-env", kGomaxprocs, Timing::kAtStart, *answer);

  const bool aware = version >= kContainerAwareGo;
  const bool follows = aware && runtime.Trait(trait::kUpdateMaxProcs) != 0;
  Prediction own =
      Conclude(aware && runtime.Trait(trait::kContainerMaxProcs) != 0 ? "go-quota" : "go-affinity", kGomaxprocs,
               follows ? Timing::kEveryCall : Timing::kAtStart, CountGoDefault(runtime, version, settings));
  own.resizes_itself = follows;
  if (!runtime.Trait(trait::kAutomaxprocs)) return own;
  if (runtime.Has(trait::kGomaxprocsExists)) {
    own.notes.emplace_back(
        "automaxprocs stands down because GOMAXPROCS exists in the environment, even without a count.");
    return own;
  }

  std::vector<Prediction> answers;
  if (!runtime.Has(trait::kAutomaxprocs)) answers.push_back(own);
  const auto library = ParseVersion(runtime.library_version);
  for (const Version& release : library ? std::vector{*library} : std::vector<Version>{{1, 4}, {1, 6}}) {
    const auto answer = CountAutomaxprocs(release, settings);
    answers.push_back(answer ? Conclude("go-automaxprocs", kGomaxprocs, Timing::kAtStart, *answer) : own);
  }
  return Consensus(answers, library ? "whether it calls automaxprocs" : "which automaxprocs it has");
}

Prediction PredictGo(const Runtime& runtime, const Version& version, const Settings& settings) {
  Prediction prediction = PredictGomaxprocs(runtime, version, settings);
  prediction.counts.push_back({"runtime.NumCPU", settings.affinity_cpus(), true});
  return prediction;
}

Advice AdviseGo(const Runtime& runtime, int cpus) {
  const std::string fix = runtime.override ? absl::StrCat("Change the container's variable to:\n  - name: GOMAXPROCS\n",
                                                          "    value: \"", cpus, "\"")
                                           : SetEnvFix("GOMAXPROCS", absl::StrCat(cpus));
  return {fix, ""};
}

}  // namespace

Rule GoRule() {
  return {.name = "go",
          .title = "Go",
          .example_version = "1.25.1",
          .pools = Pools::kAlways,
          .idle_threads = 0,
          .newest_tested = {1, 26},
          .stretches = {{1, 5}, kContainerAwareGo, {1, 26}},
          .configure = ConfigureGo,
          .predict = PredictGo,
          .advise = AdviseGo,
          .sized = [](const Runtime&, int cpus) {
            return std::vector<std::string>{absl::StrCat(Counted(cpus, "thread"), " running Go code and GC at once")};
          }};
}

}  // namespace cpulens
