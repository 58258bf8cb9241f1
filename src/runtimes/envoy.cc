// Envoy: source/server/options_impl.cc, options_impl_platform_linux.cc and cgroup_cpu_util.cc.
// Istio: pilot/cmd/pilot-agent/config/config.go.
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include "model/fields.h"
#include "runtimes/configuring.h"
#include "runtimes/counting.h"
#include "runtimes/detecting.h"
#include "runtimes/go/build_info.h"

namespace cpulens {
namespace {

constexpr Version kEnvoyReadsQuota{1, 37};
constexpr Version kEnvoyQuotaByDefault{1, 40};
constexpr const char* kEnvoyWorkers = "wrk:worker_N";

struct EnvoyDetails {
  bool cpuset_threads = false;
  bool detection_off = false;
  bool under_istio = false;
  bool operator==(const EnvoyDetails&) const = default;
};
CPULENS_FIELDS(EnvoyDetails, cpuset_threads, detection_off, under_istio)

void ConfigureEnvoy(const Launch& launch, Runtime& runtime) {
  EnvoyDetails envoy = runtime.details.As<EnvoyDetails>();
  envoy.detection_off = absl::EqualsIgnoreCase(launch.Env("ENVOY_CGROUP_CPU_DETECTION").value_or(""), "false");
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
  runtime.overrides_unknown = !runtime.override && !launch.env_known;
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

Fix AdviseEnvoy(const Runtime& runtime, Target target) {
  if (runtime.details.As<EnvoyDetails>().under_istio) {
    return {{ConfigLine{"the pod's annotations",
                        {"proxy.istio.io/config: |", absl::StrCat("  concurrency: ", target.cpus)}}}};
  }
  const std::string option = absl::StrCat("--concurrency ", target.cpus);
  if (runtime.override) return {{SetArgument{runtime.override->place, option}}};
  return {{Manual{"Add to Envoy's arguments", {option}}}};
}

}  // namespace

RuntimeKind EnvoyKind() {
  return {
      .names = {"envoy", "Envoy", {"istio-proxy"}},
      .releases = {.examples = {"1.36.2"},
                   .newest_tested = kEnvoyQuotaByDefault,
                   .stretches = {{1, 10}, kEnvoyReadsQuota, kEnvoyQuotaByDefault}},
      .decode_details = DecodeDetailsAs<EnvoyDetails>,
      .detect = DetectEnvoy,
      .observe = [](ProcessView& envoy, const Detected&) { return Observation{CountThreads(envoy, kEnvoyWorkers)}; },
      .configure = ConfigureEnvoy,
      .predict = PredictEnvoy,
      .sized = [](const Runtime&, int cpus) { return std::vector{Counted(cpus, "worker thread")}; },
      .advise = AdviseEnvoy};
}

}  // namespace cpulens
