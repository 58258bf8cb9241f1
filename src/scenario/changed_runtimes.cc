#include <absl/algorithm/container.h>

#include "diagnosis/diagnose.h"
#include "kube/derived_values.h"
#include "runtimes/inputs.h"
#include "runtimes/kinds.h"
#include "scenario/what_if.h"

namespace cpulens {
namespace {

// Without the API, all of a node's CPUs are taken to be allocatable.
Manifest WithAllocatable(Manifest manifest, const ContainerFacts& facts) {
  if (!manifest.node_allocatable && facts.limits)
    manifest.node_allocatable = Millicpus{1000} * facts.limits->online_cpus;
  return manifest;
}

void ChangeVersion(const Runtime& wanted, Runtime& runtime, std::vector<std::string>& assumptions) {
  const RuntimeKind& kind = KindOf(runtime);
  if (kind.forget_build != nullptr) kind.forget_build(runtime);
  runtime.version = wanted.version;
  runtime.version_source = "the change";
  runtime.musl = runtime.musl || wanted.musl;
  runtime = Relaunched(runtime, runtime.inputs);
  if (kind.releases.upgrade_note != nullptr)
    assumptions.push_back(absl::StrCat("It is ", Describe(runtime), ", ", kind.releases.upgrade_note, "."));
}

Runtime FollowNewSpec(const Runtime& runtime, const Present& now, const WhatIf& change, const ContainerFacts& after) {
  Manifest manifest = change.limit || change.node_cpus ? WithAllocatable(after.manifest, after) : after.manifest;
  const bool unknown_source = manifest.ray_cpus == RayCpus::kUnknown;
  // A count that was never KubeRay's own choice was stated.
  if (unknown_source && !manifest.may_be_resized && runtime.override &&
      runtime.override->cpus != KubeRayCpus(now.facts.manifest.spec.value_or(CpuResources()))) {
    manifest.ray_cpus = RayCpus::kStated;
  }
  const bool changed = (change.limit || change.request) && !manifest.from_template;
  return AtNextStart(runtime, manifest, manifest.may_be_resized || changed);
}

void DeclareVariables(const WhatIf& change, Manifest& manifest) {
  for (const SetEnv& variable : change.env) {
    std::erase_if(manifest.followers, [&](const Follower& follower) { return follower.variable == variable.name; });
    manifest.in_pod.env[variable.name] = variable.from ? EnvSource::kResources : EnvSource::kValue;
    if (manifest.in_template) manifest.in_template->env[variable.name] = manifest.in_pod.env[variable.name];
  }
  if (change.own_setting && change.own_setting->runtime) manifest.ray_cpus = RayCpus::kStated;
}

}  // namespace

std::map<std::string, std::string> ChangedVariables(const WhatIf& change, const CpuResources& spec,
                                                    const ContainerFacts& after, const Inputs& inputs) {
  std::map<std::string, std::string> values;
  for (const SetEnv& variable : change.env) {
    const auto find = [&](const std::string& name) -> std::optional<std::string> {
      if (const auto set = values.find(name); set != values.end()) return set->second;
      const auto present = inputs.variables.find(name);
      if (present != inputs.variables.end()) return absl::StrJoin(present->second, " ");
      return name == variable.name ? std::optional("") : std::nullopt;
    };
    std::string value = ExpandVariables(variable.value, find).value_or("");
    if (variable.from)
      value = absl::StrCat(DownwardValue(*variable.from, spec, WithAllocatable(after.manifest, after)).value_or(0));
    values[variable.name] = std::move(value);
  }
  return values;
}

void ChangeRuntimes(const Present& now, const WhatIf& change, const CpuResources& spec, ContainerFacts& after,
                    std::vector<std::string>& assumptions) {
  after.history = {};
  for (size_t i = 0; i < after.runtimes.size(); ++i) {
    const RuntimeReport& was = now.report.runtimes[i];
    DetectedRuntime& detected = after.runtimes[i].detected;
    Runtime& runtime = detected.runtime;
    const RuntimeKind& kind = KindOf(runtime);
    after.runtimes[i].recent_limits.clear();
    if (was.settled) runtime = *was.settled;
    if (kind.forget_run != nullptr) kind.forget_run(runtime);
    for (const Runtime& wanted : change.versions) {
      if (wanted.name == runtime.name) ChangeVersion(wanted, runtime, assumptions);
    }
    runtime = FollowNewSpec(runtime, now, change, after);
    auto variables = ChangedVariables(change, spec, after, runtime.inputs);
    std::erase_if(variables,
                  [&](const auto& variable) { return absl::c_count(kind.reads.variables, variable.first) == 0; });
    if (!variables.empty()) runtime = Relaunched(runtime, variables);
    const bool set_by_hand = change.own_setting && change.own_setting->runtime == i;
    if (set_by_hand) {
      runtime.override = {change.own_setting->cpus, "Its own setting", "the change"};
      runtime.overrides_unknown = false;
    }

    // Of this run only what it set for itself holds. A new override is trusted where that is in doubt.
    const bool newly_set =
        runtime.override && (!was.runtime.override || runtime.override->cpus != was.runtime.override->cpus);
    if (!set_by_hand && (was.origin == Origin::kProgram || (was.may_have_chosen() && !newly_set))) {
      assumptions.push_back(absl::StrCat(was.title, " keeps the count that the program chose."));
    } else {
      detected.observed = {};
    }
    if (runtime.overrides_unknown && !was.runtime.overrides_unknown && after.manifest.ray_cpus == RayCpus::kUnknown) {
      assumptions.emplace_back(
          "KubeRay takes --num-cpus from the limit unless its group states it, and the RayCluster is not known.");
    } else if (runtime.override && !newly_set && change.limit) {
      assumptions.push_back(absl::StrCat(runtime.override->setting, " stays as it is."));
    }
  }
  DeclareVariables(change, after.manifest);
}

}  // namespace cpulens
