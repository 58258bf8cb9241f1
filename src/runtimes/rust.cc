// Rust: available_parallelism in library/std/src/sys/thread/unix.rs. Versions are the compiler's.
#include <absl/strings/str_cat.h>

#include <algorithm>

#include "runtimes/counting.h"
#include "runtimes/rules.h"

namespace cpulens {
namespace {

constexpr Version kRustWithV2{1, 61};
constexpr Version kRustWithV1{1, 64};

Answer CountRust(const Version& version, const Settings& settings) {
  if (version < (settings.limits.cgroup == CgroupVersion::kV1 ? kRustWithV1 : kRustWithV2)) {
    return CountAffinity(settings, "This version's standard library does not read this kind of cgroup");
  }
  const auto quota = settings.VisibleQuota();
  if (!quota) return CountWithoutQuota(settings);
  return CountQuota(settings, *quota, std::max(1, quota->RoundedDown()), quota->RoundedDown() == 0 ? "up" : "down");
}

Prediction PredictRust(const Runtime& runtime, const Version& version, const Settings& settings) {
  Prediction prediction = Conclude(version < kRustWithV2 ? "rust-affinity" : "rust-quota", "available_parallelism",
                                   Timing::kEveryCall, CountRust(version, settings));
  if (runtime.Has(trait::kNumCpusCrate)) {
    prediction.notes.emplace_back("It also links the num_cpus crate, which rounds a quota up and reads it only once.");
  }
  return prediction;
}

}  // namespace

Rule RustRule() {
  return {.name = "rust",
          .title = "Rust",
          .example_version = "1.85.0",
          .pools = Pools::kWhenUsed,
          .idle_threads = 1,
          .newest_tested = {1, 95},
          .stretches = {{1, 59}, kRustWithV2, kRustWithV1},
          .configure = nullptr,
          .predict = PredictRust,
          .advise =
              [](const Runtime&, int cpus) {
                return Advice{absl::StrCat("Rust has no setting for its count; Tokio and Rayon have. ",
                                           SetEnvFix("TOKIO_WORKER_THREADS", absl::StrCat(cpus)),
                                           "\n  - name: RAYON_NUM_THREADS\n    value: \"", cpus, "\""),
                              ""};
              },
          .sized = nullptr};
}

}  // namespace cpulens
