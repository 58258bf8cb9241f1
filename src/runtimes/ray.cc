// Ray: get_num_cpus in python/ray/_private/utils.py, and _private/resource_and_label_spec.py.
#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>

#include <algorithm>

#include "runtimes/counting.h"
#include "runtimes/rules.h"

namespace cpulens {
namespace {

// The release that dropped the shares rule and learnt cgroup v2 is 1.11, 1.12 or 1.13.
constexpr Version kRayInDoubt{1, 11};
constexpr Version kRayWithV2{1, 13};

std::optional<int> ParseRayCount(string_view text) { return text == "0" ? std::optional(0) : ParseCount(text); }

// The whole number after "CPU": in a flat JSON object.
std::optional<int> CpusInResourceJson(string_view json) {
  const size_t key = json.find("\"CPU\"");
  if (key == string_view::npos) return std::nullopt;
  json = absl::StripLeadingAsciiWhitespace(json.substr(key + 5));
  if (!absl::ConsumePrefix(&json, ":")) return std::nullopt;
  json = absl::StripLeadingAsciiWhitespace(json);
  return ParseRayCount(json.substr(0, json.find_first_not_of("0123456789")));
}

// `launch` is that of `ray start`.
void ConfigureRay(const Launch& launch, Runtime& runtime) {
  if (launch.Env("KUBERNETES_SERVICE_HOST")) runtime.traits[trait::kInKubernetes] = 1;
  if (!launch.Env("RAY_USE_MULTIPROCESSING_CPU_COUNT").value_or("").empty()) runtime.traits[trait::kUsePythonCount] = 1;
  for (size_t i = 0; i < launch.args.size(); ++i) {
    string_view word = launch.args[i];
    if (word == "--head") runtime.traits[trait::kRayHead] = 1;
    if (word == "--num-cpus" && i + 1 < launch.args.size()) {
      word = launch.args[++i];
    } else if (!absl::ConsumePrefix(&word, "--num-cpus=")) {
      continue;
    }
    if (const auto cpus = ParseRayCount(word)) runtime.override = {*cpus, "--num-cpus", "the `ray start` command"};
  }
  if (const auto cpus = CpusInResourceJson(launch.Env("RAY_OVERRIDE_RESOURCES").value_or(""))) {
    runtime.override = {*cpus, "RAY_OVERRIDE_RESOURCES", "the environment"};
  }
}

Answer DetectRayByShares(const Settings& settings) {
  const Limits& limits = settings.limits;
  if (limits.cgroup == CgroupVersion::kV2 || !settings.reads_cgroup() || !limits.share) {
    return {1, Basis::kNode,
            "In Kubernetes this version reads only cgroup v1's cpu.shares, finds none, and assumes 1."};
  }
  if (settings.view.visible_ancestors > 0 && settings.view.visible_ancestors + 1 >= std::ssize(limits.quotas)) {
    return {1, Basis::kNode,
            "In Kubernetes this version reads cpu.shares at a fixed path, finds the node's 1024, and counts 1."};
  }
  if (settings.view.visible_ancestors > 0) {
    return {std::nullopt, Basis::kUnknown, "This version reads the cpu.shares of a parent cgroup."};
  }
  const int cpus = (*limits.share + 1023) / 1024;
  return {cpus, Basis::kShares,
          absl::StrCat("In Kubernetes this version takes its count from the request: ", DescribeShare(limits),
                       " divided by 1024 and rounded up gives ", cpus, ".")};
}

bool RayReadsShares(const Runtime& runtime, const Version& version) {
  return version >= Version(1, 3) && version < kRayWithV2 && runtime.Has(trait::kInKubernetes);
}

Answer DetectRay(const Runtime& runtime, const Version& version, const Settings& settings) {
  const Limits& limits = settings.limits;
  const bool v1 = limits.cgroup == CgroupVersion::kV1;
  if (RayReadsShares(runtime, version)) return DetectRayByShares(settings);
  if (runtime.Has(trait::kUsePythonCount)) {
    return CountLikeLibc(runtime, settings, "RAY_USE_MULTIPROCESSING_CPU_COUNT turns its detection off");
  }
  if (!v1 && version < kRayWithV2) return CountLikeLibc(runtime, settings, "This version does not know cgroup v2");
  if (!settings.reads_cgroup() || !settings.view.at_usual_path) {
    return CountLikeLibc(runtime, settings, "Its cgroup is not mounted at /sys/fs/cgroup");
  }

  // It reads fixed paths, which lead to the root of whatever is mounted.
  const int level = settings.view.visible_ancestors;
  const bool sees_node_root = level >= limits.own_levels;
  const int cpuset = sees_node_root ? limits.online_cpus : limits.cpuset_cpus;
  const auto quota = limits.QuotaAt(level);
  if (quota && (!v1 || quota->cpus() <= cpuset)) {
    const int cpus = quota->RoundedDown();
    return {
        cpus, Basis::kQuota,
        absl::StrCat("It reads its quota of ", Cpus(quota->cpus()),
                     quota->cpus() == cpus ? "." : absl::StrCat(" and cuts off the fraction, leaving ", cpus, "."))};
  }
  const char* cause = limits.EffectiveQuota() ? "It reads a fixed path where its quota is not" : "It has no quota";
  if (!v1 || sees_node_root) return CountLikeLibc(runtime, settings, cause);
  return {cpuset, Basis::kAffinity,
          absl::StrCat(quota ? "Its quota is larger than its cpuset" : cause, ", so it counts the ", Cpus(cpuset),
                       " of its cpuset.")};
}

Prediction PredictRayRelease(const Runtime& runtime, const Version& version, const Settings& settings) {
  const Answer detected = DetectRay(runtime, version, settings);
  Prediction prediction = Conclude(RayReadsShares(runtime, version) ? "ray-shares" : "ray-quota", "node.Resources.CPU",
                                   Timing::kAtStart, CountOverride(runtime).value_or(detected));
  prediction.counts.push_back({"get_num_cpus", detected.cpus});
  return prediction;
}

Prediction PredictRay(const Runtime& runtime, const Version& version, const Settings& settings) {
  if (version < kRayInDoubt || version >= kRayWithV2) return PredictRayRelease(runtime, version, settings);
  return Consensus({PredictRayRelease(runtime, version, settings), PredictRayRelease(runtime, kRayWithV2, settings)},
                   "whether this release has the rule of 1.10 or of 1.13");
}

std::vector<std::string> RaySized(const Runtime& runtime, int cpus) {
  std::vector<std::string> sized = {
      absl::StrCat(Counted(cpus, "logical CPU"), ": ", Counted(cpus, "default task"), " at a time")};
  for (const auto& [name, amount] : runtime.resources) sized.push_back(absl::StrCat("resource ", name, " = ", amount));
  return sized;
}

}  // namespace

Rule RayRule() {
  return {.name = "ray",
          .title = "Ray",
          .example_version = "2.54.0",
          .pools = Pools::kAlways,
          .idle_threads = 0,
          .newest_tested = {2, 54},
          .stretches = {1, {1, 3}, kRayWithV2},
          .configure = ConfigureRay,
          .predict = PredictRay,
          .advise =
              [](const Runtime&, int cpus) {
                return Advice{absl::StrCat("Start Ray with --num-cpus=", cpus, ". In a RayCluster group:\n",
                                           "  rayStartParams:\n    num-cpus: \"", cpus, "\""),
                              "ray status"};
              },
          .sized = RaySized};
}

}  // namespace cpulens
