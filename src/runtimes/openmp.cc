// GCC: libgomp/env.c and libgomp/config/linux/proc.c. LLVM's libomp and Intel's libiomp5 have the same default.
#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>

#include "runtimes/counting.h"
#include "runtimes/rules.h"

namespace cpulens {
namespace {

void ConfigureOpenMp(const Launch& launch, Runtime& runtime) {
  runtime.overrides_unknown = !launch.env_known;
  // A list gives one number for each level of nesting.
  const string_view list = launch.Env("OMP_NUM_THREADS").value_or("");
  if (const auto count = ParseCount(absl::StripAsciiWhitespace(list.substr(0, list.find(','))))) {
    runtime.override = {*count, "OMP_NUM_THREADS", "the environment"};
  }
  for (const char* variable : {"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY"}) {
    if (launch.Env(variable)) runtime.traits[trait::kBindsThreads] = 1;
  }
}

Answer CountOpenMp(const Runtime& runtime, const Settings& settings) {
  if (auto answer = CountOverride(runtime)) return *std::move(answer);
  if (runtime.Has(trait::kBindsThreads) && settings.pinned_cpus) {
    return {std::nullopt, Basis::kUnknown, "It has bound its threads to CPUs, which hides the mask that it counted."};
  }
  return CountAffinity(settings, "OpenMP does not read cgroups");
}

}  // namespace

Rule OpenMpRule() {
  return {.name = "openmp",
          .title = "OpenMP",
          .example_version = "12",
          .pools = Pools::kWhenUsed,
          .idle_threads = 0,
          .newest_tested = 0,
          .stretches = {0},
          .configure = ConfigureOpenMp,
          .predict =
              [](const Runtime& runtime, const Version&, const Settings& settings) {
                return Conclude("openmp-affinity", "omp_get_max_threads", Timing::kAtStart,
                                CountOpenMp(runtime, settings));
              },
          .advise =
              [](const Runtime&, int cpus) {
                return Advice{SetEnvFix("OMP_NUM_THREADS", absl::StrCat(cpus)), ""};
              },
          .sized =
              [](const Runtime&, int cpus) {
                return std::vector<std::string>{absl::StrCat(Counted(cpus, "thread"), " in each parallel region")};
              }};
}

}  // namespace cpulens
