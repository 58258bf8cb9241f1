// Envoy: source/server/options_impl.cc, options_impl_platform_linux.cc and cgroup_cpu_util.cc.
// Istio: pilot/cmd/pilot-agent/config/config.go.

#include "model/fields.h"
#include "runtimes/configuring.h"
#include "runtimes/counting.h"
#include "runtimes/detecting.h"
#include "runtimes/go/binary.h"

namespace cpulens {
namespace {

constexpr Version kEnvoyReadsQuota{1, 37};
constexpr Version kEnvoyQuotaByDefault{1, 40};
constexpr const char* kEnvoyVariable = "ENVOY_CGROUP_CPU_DETECTION";
constexpr const char* kEnvoyWorkers = "wrk:worker_N";

struct EnvoyDetails {
  bool cpuset_threads = false;
  bool detection_off = false;
  bool under_istio = false;
  bool operator==(const EnvoyDetails&) const = default;
};
CPULENS_FIELDS(EnvoyDetails, cpuset_threads, detection_off, under_istio)

void ConfigureEnvoy(const Launch& launch, Runtime& runtime) {
  EnvoyDetails envoy{.under_istio = runtime.details.As<EnvoyDetails>().under_istio};
  envoy.detection_off = absl::EqualsIgnoreCase(launch.Env(kEnvoyVariable).value_or(""), "false");
  for (size_t i = 0; i < launch.args.size(); ++i) {
    // An option and its value can also be one word, with a blank between them.
    string_view value = launch.args[i];
    const string_view option = TakeUntil(value, ' ');
    if (option == "--cpuset-threads") envoy.cpuset_threads = true;
    if (option != "--concurrency") continue;
    if (value.empty() && i + 1 < launch.args.size()) value = launch.args[++i];
    if (const auto count = value == "0" ? 1 : ParseCount(value)) {
      runtime.override = {*count, "--concurrency", "the command line"};
    }
  }
  runtime.overrides_unknown = !runtime.override && !launch.Knows(kEnvoyVariable);
  if (envoy.detection_off) runtime.inputs.variables[kEnvoyVariable] = {"false"};
  if (envoy.cpuset_threads) runtime.inputs.args.emplace_back("--cpuset-threads");
  if (runtime.override) runtime.inputs.args.push_back(absl::StrCat("--concurrency ", runtime.override->cpus));
  runtime.details = Details::Of(envoy);
}

// Its version is a bare string among thousands, and cannot be told from the rest.
Detection DetectEnvoy(ProcessView& process) {
  const string_view name = process.ExecutableName();
  const bool named_so = name == "envoy" || name == "envoy-static" || absl::EndsWith(name, "-envoy");
  if (!named_so && !CountThreads(process, kEnvoyWorkers)) return {};
  if (process.ExamineExecutable(ReadGoBuildInfo)) return {};
  const std::vector<std::string> parent = process.ReadParentArguments();
  Runtime runtime{"envoy"};
  runtime.details = Details::Of(EnvoyDetails{.under_istio = !parent.empty() && BaseName(parent[0]) == "pilot-agent"});
  ConfigureEnvoy(process.ReadLaunch(), runtime);
  return {.runtime = std::move(runtime), .owns_executable = true};
}

Answer CountEnvoy(const Runtime& runtime, const Version& version, const Settings& settings) {
  if (auto answer = CountOverride(runtime)) return *std::move(answer);
  const auto& envoy = runtime.details.As<EnvoyDetails>();
  if (!envoy.cpuset_threads && version < kEnvoyQuotaByDefault) {
    return CountNode(settings, "Without --concurrency this version does not read cgroups");
  }
  if (version < kEnvoyReadsQuota || envoy.detection_off) {
    const char* cause =
        envoy.detection_off ? "ENVOY_CGROUP_CPU_DETECTION is false" : "Envoy before 1.37 reads no quota";
    return CapByOnlineList(settings, CountAffinity(settings, cause));
  }
  const auto quota = settings.OwnQuota();
  if (quota && settings.view.bind_mounted) {
    return {std::nullopt, Cause::kUnknown, "It is not known whether this release finds its quota in a bind mount."};
  }
  return CapByOnlineList(settings, quota ? CountQuotaDown(settings, *quota) : CountWithoutQuota(settings));
}

Prediction PredictEnvoy(const Runtime& runtime, const Version& version, const Settings& settings) {
  return Conclude("envoy-concurrency", "concurrency", Timing::kAtStart, CountEnvoy(runtime, version, settings));
}

std::vector<Fix> AdviseEnvoy(const Runtime& runtime, const Target& target) {
  if (runtime.details.As<EnvoyDetails>().under_istio && target.in_pod) {
    return {{.edits = {ConfigLine{"the pod's annotations",
                                  {"proxy.istio.io/config: |", absl::StrCat("  concurrency: ", target.cpus)}}},
             .cautions = {"Keep the other lines of that annotation, if it is there."}}};
  }
  return {{.edits = {SetArgument{"the command line", absl::StrCat("--concurrency ", target.cpus)}},
           .cautions = {"If a controller starts Envoy, use the controller's setting."}}};
}

}  // namespace

RuntimeKind EnvoyKind() {
  return {
      .names = {"envoy", "Envoy", {"istio-proxy"}},
      .releases = {.examples = {"1.36.2"},
                   .newest_tested = kEnvoyQuotaByDefault,
                   .range_starts = {{1, 10}, kEnvoyReadsQuota, kEnvoyQuotaByDefault}},
      .decode_details = DecodeDetailsAs<EnvoyDetails>,
      .detect = DetectEnvoy,
      .observe = [](ProcessView& envoy, const Detected&) { return Observation{CountThreads(envoy, kEnvoyWorkers)}; },
      .reads = {{kEnvoyVariable}, "--concurrency", {"envoy"}},
      .configure = ConfigureEnvoy,
      .predict = PredictEnvoy,
      .sized = [](const Runtime&, int cpus) { return std::vector{Counted(cpus, "worker thread")}; },
      .advise = AdviseEnvoy};
}

}  // namespace cpulens
