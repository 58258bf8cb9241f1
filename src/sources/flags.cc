#include "sources/flags.h"

#include <absl/algorithm/container.h>

#include "host/status_macros.h"
#include "runtimes/inputs.h"
#include "runtimes/typed.h"

namespace cpulens {
namespace {

constexpr int kUsualNodeCpus = 16;

// "-Xmx1g -Xint" and "+S 2:2" are two words. "-Dx=a b" is one, and so is "worker_processes 4;" or what is in quotes.
std::vector<std::string> SplitArgument(const std::string& text) {
  std::vector<std::string> words;
  bool any_option = false;
  bool in_quotes = false;
  for (const string_view piece : absl::StrSplit(text, absl::ByAnyChar(" \t\n"), absl::SkipEmpty())) {
    const bool option = !in_quotes && StartsWithAny(piece, {"-", "+", "@"});
    any_option = any_option || option;
    if (in_quotes || (!option && !words.empty() && absl::StrContains(words.back(), '='))) {
      absl::StrAppend(&words.back(), " ", piece);
    } else {
      words.emplace_back(piece);
    }
    if (absl::c_count_if(piece, [](char c) { return c == '"' || c == '\''; }) % 2 == 1) in_quotes = !in_quotes;
  }
  return any_option ? words : std::vector{text};
}

Launch LaunchFrom(const PredictFlags& flags) {
  // The last of a name wins on a command line, and the first in an environment.
  Launch launch{.env = {flags.env.rbegin(), flags.env.rend()}};
  for (const std::string& argument : flags.args) {
    for (std::string& word : SplitArgument(argument)) launch.args.push_back(std::move(word));
  }
  if (!launch.args.empty() && IsProgramOf(flags.runtime, launch.args.front())) launch.args.erase(launch.args.begin());
  for (const std::string& entry : flags.build) {
    const std::pair<std::string, std::string> pair = absl::StrSplit(entry, absl::MaxSplits('=', 1));
    launch.build[pair.first] = pair.second;
  }
  if (!flags.image) return launch;
  launch.build.insert(flags.image->build.begin(), flags.image->build.end());
  for (const auto& [name, words] : flags.image->inputs.variables)
    launch.env.push_back(absl::StrCat(name, "=", absl::StrJoin(words, " ")));
  return launch;
}

Description DescriptionFrom(const PredictFlags& flags) {
  Description description{flags.runtime, LaunchFrom(flags)};
  description.cgroup = flags.cgroup.value_or(flags.shares ? CgroupVersion::kV1 : CgroupVersion::kV2);
  description.node_cpus = flags.node_cpus.value_or(kUsualNodeCpus);
  description.formula = flags.weight_formula.value_or(WeightFormula::kLinear);
  description.missing_controllers = {flags.missing_controllers.begin(), flags.missing_controllers.end()};
  description.missing_rows = {flags.missing_rows.begin(), flags.missing_rows.end()};
  description.v1_controllers = {flags.v1_controllers.begin(), flags.v1_controllers.end()};
  description.host_sys = flags.host_sys;
  if (flags.request || flags.limit) {
    description.spec = {flags.request.value_or(std::nullopt), flags.limit.value_or(std::nullopt)};
  }
  description.period_us = flags.period_us.value_or(kDefaultPeriodUs);
  description.share = flags.shares ? flags.shares : flags.weight;
  description.quota_us = flags.quota_us;
  description.pod_quota_us = flags.parent_quota_us;
  description.cpuset = flags.cpuset ? *flags.cpuset : CpuList::First(description.node_cpus);
  if (flags.affinity) description.pinned_cpus = flags.affinity->Intersect(description.cpuset).size();
  description.cgroup_namespace = flags.cgroupns.value_or(UsualNamespace(description.cgroup));
  return description;
}

absl::Status FindContradiction(const PredictFlags& flags, const Description& description) {
  const auto refuse = absl::InvalidArgumentError;
  // The node may have gaps in its numbering, so only the size of the cpuset is held against it.
  if (description.cpuset.size() > description.node_cpus)
    return refuse("--cpuset has more CPUs than the node; give --node-cpus");
  if (description.pinned_cpus == 0)
    return refuse(absl::StrCat("--affinity needs a CPU among ", description.cpuset.ToString()));
  if (description.cgroup == CgroupVersion::kV1 ? flags.weight : flags.shares) {
    return refuse("--shares goes with --cgroup v1, and --weight with v2");
  }
  if (description.spec && IsRefused(*description.spec))
    return refuse("--request is above --limit, which Kubernetes refuses");
  if (flags.cpuset && description.missing_controllers.contains(Controller::kCpuset)) {
    return refuse("a kernel without the cpuset controller has no --cpuset");
  }
  if (!flags.v1_controllers.empty() &&
      (description.cgroup == CgroupVersion::kV1 || description.v1_controllers.contains(Controller::kCpu))) {
    return refuse("--v1-controller goes with --cgroup v2; a node with cpu on v1 is --cgroup v1");
  }
  return absl::OkStatus();
}

void ListDefaults(const PredictFlags& flags, const Description& description, std::vector<std::string>& assumed) {
  const bool v1 = description.cgroup == CgroupVersion::kV1;
  if (!flags.cgroup) assumed.push_back(absl::StrCat("cgroup ", Name(description.cgroup), " (--cgroup)"));
  if (!flags.node_cpus) assumed.push_back(absl::StrCat("a node of ", kUsualNodeCpus, " CPUs (--node-cpus)"));
  const CpuResources written = description.spec.value_or(CpuResources());
  if (!description.share && !written.request && !flags.runtime.name.empty()) {
    assumed.emplace_back(written.limit > 0 || description.quota_us ? "a request equal to the limit (--request)"
                                                                   : "no request and no limit (--request, --limit)");
  }
  if (!description.share && !v1 && !flags.weight_formula) {
    assumed.emplace_back("the linear weight of runc up to 1.3.1 (--weight-formula)");
  }
  if (!flags.cgroupns)
    assumed.push_back(absl::StrCat(v1 ? "no cgroup namespace" : "a private cgroup namespace", " (--cgroupns)"));
}

}  // namespace

absl::StatusOr<Description> DescribeByFlags(const PredictFlags& flags, std::vector<std::string>& assumptions) {
  Description description = DescriptionFrom(flags);
  RETURN_IF_ERROR(FindContradiction(flags, description));
  ListDefaults(flags, description, assumptions);
  return description;
}

absl::StatusOr<SourceSummary> ReadFlags(const PredictFlags& flags, FactSink& sink) {
  std::vector<std::string> defaults;
  ASSIGN_OR_RETURN(auto description, DescribeByFlags(flags, defaults));
  if (description.spec) AddServiceVariables(description.launch);
  std::vector<std::string> assumptions = Configure(description.launch, description.runtime);
  if (flags.image && flags.image->NamesSetting(absl::StrJoin(flags.args, " ") + absl::StrJoin(flags.env, " ")))
    description.runtime.overrides_unknown = true;
  assumptions.insert(assumptions.end(), defaults.begin(), defaults.end());
  sink.TakeDescribed({SetUp(description, description.runtime), NodeModel(description.formula)});
  return SourceSummary{.gaps = {.assumptions = std::move(assumptions)}};
}

}  // namespace cpulens
