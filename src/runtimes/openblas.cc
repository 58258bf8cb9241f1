// OpenBLAS: blas_get_cpu_number in driver/others/memory.c.
#include <absl/strings/str_cat.h>

#include "runtimes/counting.h"
#include "runtimes/rules.h"

namespace cpulens {
namespace {

void ConfigureOpenBlas(const Launch& launch, Runtime& runtime) {
  const bool too_old = ParseVersion(runtime.version).value_or(Version(1)) < Version(0, 3, 22);
  // Weakest first.
  for (const char* variable :
       {"OMP_NUM_THREADS", "GOTO_NUM_THREADS", "OPENBLAS_DEFAULT_NUM_THREADS", "OPENBLAS_NUM_THREADS"}) {
    if (too_old && string_view(variable) == "OPENBLAS_DEFAULT_NUM_THREADS") continue;
    if (const auto count = ParseLeadingCount(launch.Env(variable))) {
      runtime.override = {*count, variable, "the environment"};
    }
    if (launch.Build("threading") == "openmp") break;
  }
  runtime.overrides_unknown = !launch.env_known;
  if (const auto most = ParseCount(launch.Build("max_threads"))) runtime.traits[trait::kMaxThreads] = *most;
}

Answer CountOpenBlas(const Runtime& runtime, const Settings& settings) {
  Answer answer = CountAffinity(settings, "OpenBLAS does not read cgroups");
  // Unlike other overrides, these can only lower the count.
  if (const auto forced = CountOverride(runtime); forced && forced->cpus <= answer.cpus) answer = *forced;
  if (const auto most = runtime.Trait(trait::kMaxThreads); most && answer.cpus > *most) {
    answer.cpus = most;
    absl::StrAppend(&answer.reason, " This build uses at most ", *most, ".");
  }
  constexpr int kUsualCap = 64;
  if (!runtime.Trait(trait::kMaxThreads) && answer.cpus > kUsualCap) {
    return {
        std::nullopt, Basis::kUnknown,
        absl::StrCat("It would use ", *answer.cpus, " threads, but builds are capped at 64, 128 or another number.")};
  }
  return answer;
}

}  // namespace

Rule OpenBlasRule() {
  return {.name = "openblas",
          .title = "OpenBLAS",
          .example_version = "0.3.28",
          .pools = Pools::kWhenUsed,
          .idle_threads = 0,
          .newest_tested = {0, 3},
          .stretches = {{0, 3}},
          .configure = ConfigureOpenBlas,
          .predict =
              [](const Runtime& runtime, const Version&, const Settings& settings) {
                return Conclude("openblas-affinity", "openblas_get_num_threads", Timing::kAtStart,
                                CountOpenBlas(runtime, settings));
              },
          .advise =
              [](const Runtime&, int cpus) {
                return Advice{SetEnvFix("OPENBLAS_NUM_THREADS", absl::StrCat(cpus)), ""};
              },
          .sized = [](const Runtime&, int cpus) { return std::vector<std::string>{Counted(cpus, "BLAS thread")}; }};
}

}  // namespace cpulens
