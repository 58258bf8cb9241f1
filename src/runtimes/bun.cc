// Bun: its count is WTF::numberOfProcessorCores of its own fork of WebKit.

#include "host/status_macros.h"
#include "runtimes/configuring.h"
#include "runtimes/counting.h"
#include "runtimes/detecting.h"

namespace cpulens {
namespace {

constexpr Version kBunReadsQuota{1, 3, 12};
constexpr Version kBunRoundsDown{1, 4};
constexpr const char* kBunVariable = "WTF_numberOfProcessorCores";

// It exports Node's interface for addons. A compiled application is the same binary under another name.
absl::StatusOr<Interpreter> ExamineBun(Elf& elf) {
  ASSIGN_OR_RETURN(const auto exports, elf.Exports({"napi_create_object", "_ZN4node5StartEiPPc"}));
  if (!exports.contains("napi_create_object") || exports.contains("_ZN4node5StartEiPPc")) return Interpreter();
  ASSIGN_OR_RETURN(const auto version, FindVersion(elf, "Bun v"));
  return Interpreter{!version.empty(), version};
}

std::optional<int> ParseBunCount(string_view text) {
  const string_view number = absl::StripPrefix(absl::StripAsciiWhitespace(text), "+");
  return number == "0" ? 0 : ParseCount(number);
}

void ConfigureBun(const Launch& launch, Runtime& runtime) {
  runtime.musl = IsMusl(launch);
  if (ParseVersion(runtime.version).value_or(kBunReadsQuota) >= kBunReadsQuota) {
    OverrideFromEnv(launch, kBunVariable, runtime, ParseBunCount);
  } else {
    NoteCountIn(launch, kBunVariable, runtime, ParseBunCount);
  }
}

Detection DetectBun(ProcessView& process) {
  const Interpreter binary = process.ExamineExecutable(ExamineBun);
  if (!binary.found && process.ExecutableName() != "bun") return {};
  Runtime runtime = MakeRuntime("bun", binary.version, "its binary");
  ConfigureBun(process.ReadLaunch(), runtime);
  return {.runtime = std::move(runtime), .owns_executable = true};
}

// It appends its path in /proc/self/cgroup to /sys/fs/cgroup, whatever is mounted there.
Answer CountBunQuota(const Version& version, const Settings& settings) {
  const bool v1 = settings.limits.cgroup == CgroupVersion::kV1;
  const auto quota = v1 ? settings.OwnQuota() : settings.VisibleQuota();
  if (!quota) return CountWithoutQuota(settings);
  if (settings.view.bind_mounted || !settings.view.at_usual_path) {
    return CountAffinity(settings, "Bun does not find its cgroup under /sys/fs/cgroup");
  }
  return version < kBunRoundsDown ? CountQuota(settings, *quota, quota->RoundedUp(), "up")
                                  : CountQuotaDown(settings, *quota);
}

Answer CountBun(const Runtime& runtime, const Version& version, const Settings& settings) {
  if (version < kBunReadsQuota) return CountLikeLibc(runtime, settings, "Bun before 1.3.12 does not read cgroups");
  if (auto answer = CountOverride(runtime)) return *std::move(answer);
  const Answer answer = CountBunQuota(version, settings);
  return runtime.musl ? answer : CapByOnlineList(settings, answer);
}

Prediction PredictBun(const Runtime& runtime, const Version& version, const Settings& settings) {
  Prediction prediction = Conclude(version < kBunReadsQuota ? "bun-node" : "bun-quota", "navigator.hardwareConcurrency",
                                   Timing::kAtStart, CountBun(runtime, version, settings));
  prediction.counts.push_back({"os.availableParallelism", prediction.cpus, true});
  prediction.counts.push_back({"os.cpus.length", CountProcStat(settings, "").cpus});
  return prediction;
}

std::vector<Fix> AdviseBun(const Runtime& /*runtime*/, const Target& target) {
  const std::vector<std::string> cautions = {
      "os.cpus() still lists the whole node: size workers by os.availableParallelism()."};
  return {{{CountInEnv(kBunVariable, target)}, cautions},
          {{Upgrade{"bun", "1.3.12", "Bun 1.3.12", true}, CountInEnv(kBunVariable, target)}, cautions}};
}

}  // namespace

RuntimeKind BunKind() {
  return {.names = {"bun", "Bun"},
          .releases = {.examples = {"1.3.12"},
                       .newest_tested = {1, 5},
                       .range_starts = {1, kBunReadsQuota, kBunRoundsDown}},
          .sizing = Sizing::kApplication,
          // JavaScriptCore's helpers, which have a small cap.
          .processes = {.idle_threads = 1, .idle_pools = {"HeapHelper", "JITWorker"}},
          .detect = DetectBun,
          .reads = {.variables = {kBunVariable}, .programs = {"bun"}},
          .build_keys = {LibcKey()},
          .configure = ConfigureBun,
          .assume = AssumeLibc,
          .predict = PredictBun,
          .advise = AdviseBun};
}

}  // namespace cpulens
