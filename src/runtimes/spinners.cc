// libgomp: initialize_env in env.c, and do_spin in config/linux/wait.h. LLVM's and Intel's OpenMP: kmp_settings.cpp.
// OpenBLAS: blas_thread_server in driver/others/blas_server.c.
#include "runtimes/spinners.h"

#include <absl/algorithm/container.h>

#include <atomic>
#include <ctime>
#include <limits>

namespace cpulens {
namespace {

constexpr double kForever = std::numeric_limits<double>::infinity();
constexpr const char* kWaitPolicy = "OMP_WAIT_POLICY";

std::optional<std::string> LowerCaseOf(const Launch& launch, const char* variable) {
  const auto value = launch.Env(variable);
  return value ? std::optional(absl::AsciiStrToLower(absl::StripAsciiWhitespace(*value))) : std::nullopt;
}

double ByWaitPolicy(const Launch& launch, double by_default) {
  const auto policy = LowerCaseOf(launch, kWaitPolicy);
  if (policy == "active") return kForever;
  return policy == "passive" ? 0 : by_default;
}

// A number with one of these units. What is not understood counts as no spinning, and so warns of none.
double ParseAmount(string_view text, std::initializer_list<std::pair<const char*, double>> units) {
  if (absl::StartsWith(text, "infinit")) return kForever;
  for (const auto& [unit, size] : units) {
    string_view number = text;
    if (!absl::ConsumeSuffix(&number, unit)) continue;
    if (const auto count = ParseInteger<uint64_t>(number)) return size * static_cast<double>(*count);
  }
  return 0;
}

// libgomp counts its turns, and a turn takes 1 to 60 ns, depending on the processor. This is the best of a few tries.
double MeasureSecondsPerTurn() {
  constexpr int kTries = 8;
  constexpr int kTurns = 20'000;
  const std::atomic<int> awaited = 0;
  std::clock_t best = std::numeric_limits<std::clock_t>::max();
  for (int attempt = 0; attempt < kTries; ++attempt) {
    const std::clock_t began = std::clock();
    for (int turn = 0; turn < kTurns && awaited.load(std::memory_order_relaxed) == 0; ++turn) {
#ifdef __x86_64__
      __builtin_ia32_pause();
#endif
    }
    best = std::min(best, std::clock() - began);
  }
  return static_cast<double>(std::max<std::clock_t>(best, 1)) / CLOCKS_PER_SEC / kTurns;
}

double SpinOfGnu(const Launch& launch) {
  constexpr double kDefaultTurns = 300'000;
  static const double kSecondsPerTurn = MeasureSecondsPerTurn();
  const auto count = LowerCaseOf(launch, "GOMP_SPINCOUNT");
  return kSecondsPerTurn * (count ? ParseAmount(*count, {{"", 1}, {"k", 1e3}, {"m", 1e6}, {"g", 1e9}, {"t", 1e12}})
                                  : ByWaitPolicy(launch, kDefaultTurns));
}

double SpinOfLlvm(const Launch& launch) {
  constexpr double kDefaultSeconds = 0.2;
  if (const auto time = LowerCaseOf(launch, "KMP_BLOCKTIME"))
    return ParseAmount(*time, {{"", 1e-3}, {"ms", 1e-3}, {"us", 1e-6}});
  return ByWaitPolicy(launch, kDefaultSeconds);
}

}  // namespace

const std::vector<Spinner>& Spinners() {
  static const std::vector<Spinner> kAll = {
      {.id = "libgomp",
       .title = "OpenMP",
       .runtime = "openmp",
       .libraries = {"libgomp"},
       .variable = kWaitPolicy,
       .value = "passive",
       .override = "GOMP_SPINCOUNT",
       .count_variable = "OMP_NUM_THREADS",
       .sleeps_if_oversubscribed = true,
       .spin_seconds = SpinOfGnu},
      {.id = "libomp",
       .title = "OpenMP",
       .runtime = "openmp",
       .libraries = {"libomp", "libiomp"},
       .variable = kWaitPolicy,
       .value = "passive",
       .override = "KMP_BLOCKTIME",
       .count_variable = "OMP_NUM_THREADS",
       .spin_seconds = SpinOfLlvm},
      {.id = "openblas",
       .title = "OpenBLAS",
       .runtime = "openblas",
       .libraries = {"libopenblas", "libscipy_openblas"},
       .variable = "OPENBLAS_THREAD_TIMEOUT",
       .value = "4",
       .count_variable = "OPENBLAS_NUM_THREADS"},
  };
  return kAll;
}

const Spinner* FindSpinner(string_view id) {
  const auto found = absl::c_find_if(Spinners(), [&](const Spinner& one) { return id == one.id; });
  return found == Spinners().end() ? nullptr : &*found;
}

const Spinner* SpinnerOfLibrary(string_view library) {
  const auto found =
      absl::c_find_if(Spinners(), [&](const Spinner& one) { return StartsWithAny(library, one.libraries); });
  return found == Spinners().end() ? nullptr : &*found;
}

std::vector<SetEnv> SettingsAgainst(const Spin& spin) {
  const Spinner* spinner = FindSpinner(spin.spinner);
  if (spinner == nullptr) return {};
  std::vector<SetEnv> settings = {{spinner->variable, spinner->value}};
  if (spin.overridden && spinner->override != nullptr) settings.push_back({spinner->override, "0"});
  return settings;
}

}  // namespace cpulens
