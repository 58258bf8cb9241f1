// Bun: its count is WTF::numberOfProcessorCores of its own fork of WebKit.
#include "runtimes/configuring.h"
#include "runtimes/counting.h"
#include "runtimes/detecting.h"

namespace cpulens {
namespace {

constexpr Version kBunReadsQuota{1, 3, 12};
constexpr const char* kBunVariable = "WTF_numberOfProcessorCores";

// It exports Node's interface for addons. A compiled application is the same binary under another name.
absl::StatusOr<Interpreter> ExamineBun(Elf& elf) {
  const auto exports = elf.Exports({"napi_create_object", "_ZN4node5StartEiPPc"});
  if (!exports.ok()) return exports.status();
  if (!exports->contains("napi_create_object") || exports->contains("_ZN4node5StartEiPPc")) return Interpreter();
  const auto version = FindVersion(elf, "Bun v");
  if (!version.ok()) return version.status();
  return Interpreter{!version->empty(), *version};
}

void ConfigureBun(const Launch& launch, Runtime& runtime) {
  if (ParseVersion(runtime.version).value_or(kBunReadsQuota) >= kBunReadsQuota) {
    OverrideFromEnv(launch, kBunVariable, runtime, ParseLeadingCount);
  }
}

Detection DetectBun(ProcessView& process) {
  const Interpreter binary = process.ExamineExecutable(ExamineBun);
  if (!binary.found && process.ExecutableName() != "bun") return {};
  Runtime runtime = MakeRuntime("bun", binary.version, "its binary");
  ConfigureBun(process.ReadLaunch(), runtime);
  return {.runtime = std::move(runtime), .owns_executable = true};
}

Answer CountBun(const Runtime& runtime, const Version& version, const Settings& settings) {
  if (version < kBunReadsQuota)
    return CountNode(settings, "Bun before 1.3.12 reads neither cgroups nor its affinity mask");
  if (auto answer = CountOverride(runtime)) return *std::move(answer);
  const auto quota = settings.VisibleQuota();
  return quota ? CountQuota(settings, *quota, quota->RoundedUp(), "up") : CountWithoutQuota(settings);
}

Prediction PredictBun(const Runtime& runtime, const Version& version, const Settings& settings) {
  Prediction prediction = Conclude(version < kBunReadsQuota ? "bun-node" : "bun-quota", "navigator.hardwareConcurrency",
                                   Timing::kAtStart, CountBun(runtime, version, settings));
  prediction.counts.push_back({"os.availableParallelism", prediction.cpus, true});
  prediction.counts.push_back({"os.cpus.length", CountProcStat(settings, "").cpus});
  return prediction;
}

Fix AdviseBun(const Runtime& runtime, Target target) {
  if (ParseVersion(runtime.version).value_or(kBunReadsQuota) < kBunReadsQuota) {
    return {{Upgrade{"Bun 1.3.12", "this version's count cannot be set"}, CountInEnv(kBunVariable, target)}};
  }
  return {.edits = {CountInEnv(kBunVariable, target)},
          .cautions = {"os.cpus() still lists the whole node: size workers by os.availableParallelism()."}};
}

}  // namespace

RuntimeKind BunKind() {
  return {.names = {"bun", "Bun"},
          .releases = {.examples = {"1.3.12"}, .newest_tested = {1, 5}, .stretches = {1, kBunReadsQuota}},
          .sizing = Sizing::kApplication,
          // JavaScriptCore's helpers, which have a small cap.
          .processes = {.idle_threads = 1, .idle_pools = {"HeapHelper", "JITWorker"}},
          .detect = DetectBun,
          .configure = ConfigureBun,
          .predict = PredictBun,
          .advise = AdviseBun,
          .confirm = [](const Runtime&) { return std::string("bun -e 'console.log(navigator.hardwareConcurrency)'"); }};
}

}  // namespace cpulens
