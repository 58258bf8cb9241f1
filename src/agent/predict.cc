#include "agent/predict.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "agent/commands.h"
#include "agent/reports.h"
#include "diagnosis/diagnose.h"
#include "host/cpu_list.h"
#include "runtimes/counting.h"
#include "runtimes/rules.h"

namespace cpulens {
namespace {

constexpr int kUsualNodeCpus = 16;

// Reads --predict's flags into facts, and remembers the first that is wrong.
class ForecastBuilder {
 public:
  explicit ForecastBuilder(const PredictFlags& flags) : flags_(flags) {}

  absl::StatusOr<Forecast> Build() {
    RuntimeFacts runtime;
    ReadRuntime(runtime.sighting.runtime);
    Settings& settings = runtime.settings;
    ReadNode(settings);
    ContainerFacts facts;
    ReadResources(settings.limits, facts);
    ReadView(settings);
    ReadGaps(settings);
    if (!error_.ok()) return error_;
    facts.qos = Qos::kBurstable;
    facts.limits = settings.limits;
    facts.runtimes = {runtime};
    facts.manifest.older_than_limits = true;  // The spec is these same flags, so there is nothing to compare.
    return Forecast{Diagnose(facts), assumptions_};
  }

 private:
  void Refuse(string_view flag, string_view text, string_view form) {
    error_.Update(absl::InvalidArgumentError(absl::StrCat(flag, ": cannot use \"", Sanitize(text), "\"; ", form)));
  }
  void Conflict(bool both, const char* message) {
    if (both) error_.Update(absl::InvalidArgumentError(message));
  }

  std::optional<int64_t> Number(const char* flag, const std::optional<std::string>& text, int64_t least, int64_t most) {
    const auto value = text ? ParseInteger(*text) : std::nullopt;
    if (value >= least && value <= most) return value;
    if (text) Refuse(flag, *text, absl::StrCat("write a whole number from ", least, " to ", most));
    return std::nullopt;
  }

  std::optional<Millicpus> Quantity(const char* flag, const std::optional<std::string>& text) {
    if (!text || text == "none") return std::nullopt;
    const auto value = ParseQuantity(*text);
    if (value && *value < kMostMillicpus) return value;
    Refuse(flag, *text, "write it like 1, 0.5 or 500m");
    return std::nullopt;
  }

  std::optional<Quota> RawQuota(const char* flag, const std::optional<std::string>& text, int64_t period) {
    const auto quota = text == "-1" || text == "max" ? std::nullopt : Number(flag, text, 1000, kMostQuotaUs);
    return quota ? std::optional(Quota{*quota, period}) : std::nullopt;
  }

  std::string Choice(const char* flag, const std::optional<std::string>& text,
                     const std::vector<std::string>& choices) {
    if (text && std::find(choices.begin(), choices.end(), *text) == choices.end()) {
      Refuse(flag, *text, absl::StrCat("write ", absl::StrJoin(choices, " or ")));
    }
    return text.value_or("");
  }

  std::optional<CpuList> CpusAmong(const char* flag, const std::optional<std::string>& text, const CpuList& allowed) {
    if (!text) return std::nullopt;
    CpuList list = CpuList::Parse(*text).value_or(CpuList()).Intersect(allowed);
    if (!list.empty()) return list;
    Refuse(flag, *text, absl::StrCat("write a list like 0,2-7 with a CPU among ", allowed.ToString()));
    return std::nullopt;
  }

  Launch ReadLaunch() {
    Launch launch;
    launch.args = flags_.args;
    // The last of a name wins on a command line, and the first in an environment.
    launch.env.assign(flags_.env.rbegin(), flags_.env.rend());
    for (const std::string& entry : flags_.env) {
      if (!absl::StrContains(entry, '=')) Refuse("--env", entry, "write it like GOMAXPROCS=4");
    }
    for (const std::string& entry : flags_.build) {
      const std::pair<std::string, std::string> pair = absl::StrSplit(entry, absl::MaxSplits('=', 1));
      const auto& [key, value] = pair;
      const bool valid = ((key == "go.mod" || key == "automaxprocs" || key == "uv") && ParseVersion(value)) ||
                         (key == "libc" && (value == "musl" || value == "glibc")) ||
                         (key == "max_threads" && ParseCount(value)) ||
                         (key == "threading" && (value == "openmp" || value == "pthreads"));
      if (!valid)
        Refuse("--build", entry,
               "write it like go.mod=1.24, automaxprocs=1.6.0, uv=1.51.0, libc=musl or max_threads=64");
      launch.build[key] = value;
    }
    return launch;
  }

  void ReadRuntime(Runtime& runtime) {
    const std::map<std::string, std::string> other_names = {
        {"java", "jvm"},    {"hotspot", "jvm"}, {"jdk", "jvm"},    {"openjdk", "jvm"},   {"golang", "go"},
        {".net", "dotnet"}, {"nodejs", "node"}, {"otp", "erlang"}, {"cpython", "python"}};
    const std::pair<std::string, std::string> target = absl::StrSplit(flags_.target, absl::MaxSplits('@', 1));
    runtime.name = absl::AsciiStrToLower(target.first);
    if (const auto found = other_names.find(runtime.name); found != other_names.end()) runtime.name = found->second;
    const Rule* rule = FindRule(runtime.name);
    if (rule == nullptr) {
      const auto name_of = [](std::string* out, const Rule& known) { *out += known.name; };
      return Refuse(
          "--predict", flags_.target,
          absl::StrCat("write it like jvm@17.0.8; the runtimes are ", absl::StrJoin(AllRules(), ", ", name_of)));
    }
    const bool unknown = target.second == "unknown" || (target.second.empty() && rule->stretches.size() == 1);
    const auto version = ParseRuntimeVersion(runtime.name, target.second);
    // Java's version in the place of OpenJ9's own would get the newest rule.
    if (!unknown && (!version || (runtime.name == "openj9" && version->line() != 0))) {
      return Refuse("--predict", flags_.target,
                    absl::StrCat("write it like ", rule->name, "@", rule->example_version,
                                 runtime.name == "jvm" ? ", jvm@8u212 or jvm@1.8.0_212" : ""));
    }
    if (!unknown) runtime.version = std::string(absl::StripPrefix(absl::StripPrefix(target.second, "go"), "v"));
    const Launch launch = ReadLaunch();
    Configure(launch, runtime);
    if (runtime.name == "go" && !launch.Build("go.mod"))
      assumptions_.emplace_back("go.mod names the toolchain's version (--build go.mod=)");
    if (runtime.name == "node" && !launch.Build("uv"))
      assumptions_.emplace_back("the libuv of the official build (--build uv=)");
    if (runtime.name == "nginx" && !runtime.override) assumptions_.emplace_back("worker_processes auto");
    if ((runtime.name == "python" || runtime.name == "nginx") && !launch.Build("libc"))
      assumptions_.emplace_back("glibc (--build libc=musl)");
    if (runtime.name == "ray" && !launch.Env("KUBERNETES_SERVICE_HOST") && (flags_.request || flags_.limit)) {
      runtime.traits[trait::kInKubernetes] = 1;
    }
  }

  void ReadNode(Settings& settings) {
    Limits& limits = settings.limits;
    const bool v1 = Choice("--cgroup", flags_.cgroup, {"v1", "v2"}) == "v1" || (!flags_.cgroup && flags_.shares);
    limits.cgroup = v1 ? CgroupVersion::kV1 : CgroupVersion::kV2;
    if (!flags_.cgroup) assumptions_.push_back(absl::StrCat("cgroup ", Name(limits.cgroup), " (--cgroup)"));
    limits.online_cpus = static_cast<int>(Number("--node-cpus", flags_.node_cpus, 1, 8192).value_or(kUsualNodeCpus));
    if (!flags_.node_cpus) assumptions_.push_back(absl::StrCat("a node of ", kUsualNodeCpus, " CPUs (--node-cpus)"));
    const CpuList online = CpuList::Parse(absl::StrCat("0-", limits.online_cpus - 1)).value_or(CpuList());
    // The node may have gaps in its numbering, so only the size of the cpuset is held against it.
    const CpuList any = CpuList::Parse(absl::StrCat("0-", CpuList::kMostCpus - 1)).value_or(CpuList());
    const CpuList cpuset = CpusAmong("--cpuset", flags_.cpuset, any).value_or(online);
    Conflict(cpuset.size() > limits.online_cpus, "--cpuset has more CPUs than the node; give --node-cpus");
    limits.cpuset = cpuset.ToString();
    limits.cpuset_cpus = cpuset.size();
    if (const auto mask = CpusAmong("--affinity", flags_.affinity, cpuset)) settings.pinned_cpus = mask->size();
  }

  void ReadResources(Limits& limits, ContainerFacts& facts) {
    const bool v1 = limits.cgroup == CgroupVersion::kV1;
    const auto& raw_share = v1 ? flags_.shares : flags_.weight;
    Conflict((v1 ? flags_.weight : flags_.shares).has_value(), "--shares goes with --cgroup v1, and --weight with v2");
    Conflict(flags_.request && raw_share, "give either --request, or --shares or --weight");
    Conflict(flags_.limit && flags_.quota_us, "give either --limit or --quota-us");
    CpuResources spec{Quantity("--request", flags_.request), Quantity("--limit", flags_.limit)};
    if (spec.limit == 0) spec.limit.reset();
    Conflict(spec.limit && spec.request > spec.limit, "--request is above --limit, which Kubernetes refuses");

    const int64_t period = Number("--period-us", flags_.period_us, 1000, kMostPeriodUs).value_or(kDefaultPeriodUs);
    const auto quota = spec.limit ? QuotaFor(*spec.limit, period) : RawQuota("--quota-us", flags_.quota_us, period);
    limits.quotas = {quota, RawQuota("--parent-quota-us", flags_.parent_quota_us, period), std::nullopt, std::nullopt};

    const bool quadratic = Choice("--weight-formula", flags_.weight_formula, {"linear", "quadratic"}) == "quadratic";
    if (raw_share) {
      limits.share = static_cast<int>(
          Number(v1 ? "--shares" : "--weight", raw_share, v1 ? 2 : 1, v1 ? kMostShares : kMostWeight).value_or(2));
      return;
    }
    if (!spec.limit && quota) spec.limit = std::llround(quota->cpus() * 1000);
    if (!spec.request)
      assumptions_.emplace_back(spec.limit ? "a request equal to the limit (--request)"
                                           : "no request and no limit (--request, --limit)");
    if (!spec.request) spec.request = spec.limit;
    if (!v1 && !flags_.weight_formula)
      assumptions_.emplace_back("the linear weight of runc up to 1.3.1 (--weight-formula)");
    limits.share = ShareFor(spec.request.value_or(0), limits.cgroup,
                            quadratic ? WeightFormula::kQuadratic : WeightFormula::kLinear);
    facts.manifest.spec = spec;
  }

  void ReadView(Settings& settings) {
    const bool v1 = settings.limits.cgroup == CgroupVersion::kV1;
    std::string kind = Choice("--cgroupns", flags_.cgroupns, {"private", "host", "tree"});
    if (!flags_.cgroupns) {
      kind = v1 ? "host" : "private";
      assumptions_.push_back(absl::StrCat(v1 ? "no cgroup namespace" : "a private cgroup namespace", " (--cgroupns)"));
    }
    // Without a namespace, runc bind-mounts the container's own cgroup on v1, and mounts the whole tree on v2.
    View& view = settings.view;
    view.bind_mounted = v1 && kind == "host";
    view.has_optional_field = v1 && kind != "private";
    if (kind != "private" && !view.bind_mounted)
      view.visible_ancestors = static_cast<int>(settings.limits.quotas.size()) - 1;
  }

  void ReadGaps(Settings& settings) {
    KernelGaps& gaps = settings.gaps;
    const std::map<std::string, bool*> rows = {{"cpu", &gaps.cpu_row},
                                               {"cpuacct", &gaps.cpuacct_row},
                                               {"cpuset", &gaps.cpuset_row},
                                               {"memory", &gaps.memory_row}};
    for (const auto& [flag, names] : {std::pair{"--missing-row", &flags_.missing_rows},
                                      std::pair{"--missing-controller", &flags_.missing_controllers}}) {
      for (const std::string& name : *names) {
        const auto row = rows.find(name);
        if (row == rows.end()) return Refuse(flag, name, "write cpu, cpuacct, cpuset or memory");
        *row->second = true;
      }
    }
    for (const std::string& name : flags_.missing_controllers) {
      settings.view.has_v1_siblings = false;
      gaps.memory_controller = gaps.memory_controller || name == "memory";
      Conflict(name == "cpuset" && flags_.cpuset, "a kernel without the cpuset controller has no --cpuset");
      if (name != "cpu") continue;
      std::fill(settings.limits.quotas.begin(), settings.limits.quotas.end(), std::nullopt);
      settings.limits.share.reset();
    }
  }

  const PredictFlags& flags_;
  std::vector<std::string> assumptions_;
  absl::Status error_;
};

}  // namespace

absl::StatusOr<Forecast> MakeForecast(const PredictFlags& flags) { return ForecastBuilder(flags).Build(); }

absl::StatusOr<int> ReportPrediction(const Flags& flags, std::string& out) {
  const auto forecast = MakeForecast(flags.predict);
  if (!forecast.ok()) return forecast.status();
  out += flags.json ? JsonForecast(*forecast) : ForecastReport(*forecast, Terminal::OfStandardOutput());
  return HasWarning(forecast->container.findings) ? kExitWarning : kExitOk;
}

}  // namespace cpulens
