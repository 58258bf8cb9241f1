
#include "cli/calls.h"
#include "cli/flag_forms.h"
#include "runtimes/typed.h"
#include "scenario/change.h"

namespace cpulens {
namespace {

absl::StatusOr<std::optional<Millicpus>> ParseAmount(string_view text) {
  const auto amount = ParseQuantity(text);
  if (text == "none" || (amount && *amount < kMaxMillicpus)) return amount;
  return absl::InvalidArgumentError("write it like 1, 0.5 or 500m");
}

// As in the cgroup's file.
absl::StatusOr<std::optional<int64_t>> ParseQuotaUs(string_view text) {
  constexpr int64_t kMinQuotaUs = 1000;
  if (text == "-1" || text == "max") return std::nullopt;
  const auto quota = ParseInteger(text);
  if (quota >= kMinQuotaUs && quota <= kMaxQuotaUs) return quota;
  return absl::InvalidArgumentError(absl::StrCat("write a whole number from ", kMinQuotaUs, " to ", kMaxQuotaUs));
}

absl::StatusOr<CpuList> ParseCpus(string_view text) {
  auto list = CpuList::Parse(text);
  if (!list || list->empty()) return absl::InvalidArgumentError("write a list like 0,2-7");
  return *std::move(list);
}

absl::StatusOr<std::string> ParseVariable(string_view text) {
  if (absl::StrContains(text, '=')) return std::string(text);
  return absl::InvalidArgumentError(absl::StrCat("write it like ", kExampleVariable));
}

absl::StatusOr<std::string> ParseBuildFact(string_view text) {
  string_view value = text;
  const string_view key = TakeUntil(value, '=');
  if (IsBuildFact(key, value)) return std::string(text);
  return absl::InvalidArgumentError(absl::StrCat("write it like ", ListBuildKeys()));
}

}  // namespace

void DeclarePredictFlags(CLI::App& app, PredictFlags& flags) {
  const Choices<WeightFormula> formulas = {{"linear", WeightFormula::kLinear},
                                           {"quadratic", WeightFormula::kQuadratic}};
  const Choices<CgroupNamespace> namespaces = {
      {"private", CgroupNamespace::kPrivate}, {"host", CgroupNamespace::kHost}, {"tree", CgroupNamespace::kWholeTree}};
  const Choices<Controller> controllers = {{"cpu", Controller::kCpu},
                                           {"cpuacct", Controller::kCpuacct},
                                           {"cpuset", Controller::kCpuset},
                                           {"memory", Controller::kMemory}};

  app.option_defaults()->group(kPredictGroup);
  auto* request =
      AddParsed(app, "--request", flags.request, ParseAmount, "Q", "The container's CPU request: 1, 0.5, 500m");
  auto* limit = AddParsed(app, "--limit", flags.limit, ParseAmount, "Q", "Its CPU limit");
  AddNumber(app, "--shares", flags.shares, 2, kMaxShares, "cpu.shares, instead of --request")->excludes(request);
  AddNumber(app, "--weight", flags.weight, 1, kMaxWeight, "cpu.weight, instead of --request")->excludes(request);
  AddParsed(app, "--quota-us", flags.quota_us, ParseQuotaUs, "N", "The quota, instead of --limit")->excludes(limit);
  AddParsed(app, "--parent-quota-us", flags.parent_quota_us, ParseQuotaUs, "N", "The quota of the pod's cgroup");
  AddParsed(app, "--affinity", flags.affinity, ParseCpus, "LIST", "The affinity mask");
  app.add_flag("--host-sys", flags.host_sys, "A hostPath volume mounts the node's /sys");
  AddParsed(app, "--env", flags.env, ParseVariable, "K=V", "A variable of the process")->trigger_on_parse();
  AddWords(app, "--arg", flags.args, "WORD",
           absl::StrCat("A word of its command line, written --arg=", kExampleArgument));

  app.option_defaults()->group(kNodeGroup);
  AddParsed(app, "--cgroup", flags.cgroup, ParseCgroupVersion, "v1|v2", "The cgroup version (default v2)");
  AddNumber(app, "--node-cpus", flags.node_cpus, 1, kMaxNodeCpus, "The node's online CPUs (default 16)");
  AddChoice(app, "--weight-formula", flags.weight_formula, formulas,
            "quadratic from runc 1.3.2 and crun 1.23 (default linear)");
  AddNumber(app, "--period-us", flags.period_us, int64_t{1000}, kMaxPeriodUs, "The period (default 100000)");
  AddChoice(app, "--cgroupns", flags.cgroupns, namespaces,
            "The cgroup namespace; tree is host with the whole hierarchy mounted");
  AddParsed(app, "--cpuset", flags.cpuset, ParseCpus, "LIST", "The cpuset, such as 0,2-7");
  AddChoice(app, "--missing-controller", flags.missing_controllers, controllers,
            "The kernel lacks cpu, cpuacct, cpuset or memory")
      ->trigger_on_parse()
      ->type_name("NAME");
  AddChoice(app, "--missing-row", flags.missing_rows, controllers, "It has the controller, but no row in /proc/cgroups")
      ->trigger_on_parse()
      ->type_name("NAME");
  AddChoice(app, "--v1-controller", flags.v1_controllers, controllers, "A v2 node has this controller mounted as v1")
      ->trigger_on_parse()
      ->type_name("NAME");
  AddParsed(app, "--build", flags.build, ParseBuildFact, "K=V", ListBuildKeys())->trigger_on_parse();
}

}  // namespace cpulens
