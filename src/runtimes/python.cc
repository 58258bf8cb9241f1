// CPython: Lib/os.py, Python/initconfig.c and Lib/multiprocessing/pool.py.
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>

#include <algorithm>

#include "runtimes/counting.h"
#include "runtimes/rules.h"

namespace cpulens {
namespace {

constexpr Version kPythonWithOverride{3, 13};

struct PythonOptions {
  bool ignores_environment = false;
  std::optional<std::string> cpu_count;
};

// The interpreter's own options end at the script, -c or -m. Letters can be run together: -uIX cpu_count=2.
PythonOptions ParsePythonOptions(const std::vector<std::string>& args) {
  PythonOptions options;
  for (size_t i = 0; i < args.size() && args[i].size() > 1 && args[i][0] == '-' && args[i] != "--"; ++i) {
    const std::string& word = args[i];
    if (word == "--check-hash-based-pycs") ++i;
    for (size_t at = 1; at < word.size() && word[1] != '-'; ++at) {
      const char letter = word[at];
      if (letter == 'c' || letter == 'm') return options;
      if (letter == 'E' || letter == 'I') options.ignores_environment = true;
      if (letter != 'X' && letter != 'W') continue;
      string_view value = string_view(word).substr(at + 1);
      if (value.empty() && i + 1 < args.size()) value = args[++i];
      if (letter == 'X' && !options.cpu_count && absl::ConsumePrefix(&value, "cpu_count=")) {
        options.cpu_count = std::string(value);
      }
      break;
    }
  }
  return options;
}

void ConfigurePython(const Launch& launch, Runtime& runtime) {
  const PythonOptions options = ParsePythonOptions(launch.args);
  if (options.cpu_count) {
    if (const auto count = ParseCount(*options.cpu_count))
      runtime.override = {*count, "-X cpu_count", "the command line"};
  } else if (!options.ignores_environment) {
    OverrideFromEnv(launch, "PYTHON_CPU_COUNT", runtime);
  }
  const auto version = ParseVersion(runtime.version);
  if (version && version->given >= 2 && *version < kPythonWithOverride) {
    runtime.override.reset();
    runtime.overrides_unknown = false;
  }
}

Prediction PredictPython(const Runtime& runtime, const Version& version, const Settings& settings) {
  const char* cause = "Python does not read cgroups";
  const Answer libc = CountLikeLibc(runtime, settings, cause);
  Prediction prediction = Conclude("python-cpu-count", "os.cpu_count", Timing::kEveryCall, libc);
  if (version >= kPythonWithOverride) {
    const auto forced = CountOverride(runtime);
    prediction = Conclude("python-affinity", "os.process_cpu_count", Timing::kEveryCall,
                          forced.value_or(CountAffinity(settings, cause)));
    prediction.counts.push_back({"os.cpu_count", forced.value_or(libc).cpus});
  }
  prediction.counts.push_back({"os.sched_getaffinity", settings.affinity_cpus()});
  return prediction;
}

Advice AdvisePython(const Runtime& runtime, int cpus) {
  const char* confirm = "python3 -c 'import os; print(os.cpu_count(), len(os.sched_getaffinity(0)))'";
  if (runtime.override && runtime.override->setting == "-X cpu_count") {
    return {absl::StrCat("In the command line, change the option to:\n  -X cpu_count=", cpus), confirm};
  }
  const auto version = ParseVersion(runtime.version);
  if (version && *version >= kPythonWithOverride) return {SetEnvFix("PYTHON_CPU_COUNT", absl::StrCat(cpus)), confirm};
  return {absl::StrCat("Before 3.13 the count cannot be set, so give each pool its size:\n  multiprocessing.Pool(",
                       cpus, "), ProcessPoolExecutor(", cpus, "), gunicorn --workers ", cpus),
          confirm};
}

}  // namespace

Rule PythonRule() {
  return {.name = "python",
          .title = "Python",
          .example_version = "3.13.1",
          .pools = Pools::kWhenUsed,
          .idle_threads = 1,
          .newest_tested = {3, 14},
          .stretches = {{3, 4}, kPythonWithOverride},
          .configure = ConfigurePython,
          .predict = PredictPython,
          .advise = AdvisePython,
          .sized = [](const Runtime&, int cpus) {
            return std::vector<std::string>{absl::StrCat("by default, process pools of ", cpus),
                                            absl::StrCat("thread pools of ", std::min(32, cpus + 4))};
          }};
}

}  // namespace cpulens
