#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>

#include <algorithm>

#include "diagnosis/diagnose.h"
#include "kube/env_values.h"
#include "runtimes/inputs.h"
#include "runtimes/kinds.h"

namespace cpulens {
namespace {

std::string WithNumber(string_view word, int64_t number) {
  std::string changed;
  for (size_t i = 0; i < word.size(); ++i) {
    if (!absl::ascii_isdigit(word[i])) {
      changed += word[i];
    } else if (i == 0 || !absl::ascii_isdigit(word[i - 1])) {
      absl::StrAppend(&changed, number);
    }
  }
  return changed;
}

// What did not reach the process this time will not reach it next time.
void Follow(const Follower& follower, int64_t number, Inputs& inputs) {
  const auto variable = inputs.variables.find(follower.variable);
  if (follower.option.empty()) {
    if (variable != inputs.variables.end()) variable->second = {absl::StrCat(number)};
    return;
  }
  // A start script moves its own variable's words to the command line.
  const bool in_variable = variable != inputs.variables.end() && !variable->second.empty();
  std::vector<std::string>& words = in_variable ? variable->second : inputs.args;
  const auto word =
      std::find_if(words.rbegin(), words.rend(), [&](string_view one) { return SetsCount(one, follower.option); });
  if (word != words.rend()) *word = WithNumber(*word, number);
}

// KubeRay goes by the template, which a webhook's changes do not reach.
void FollowKubeRay(const Manifest& manifest, bool resized, const char* option, Inputs& inputs) {
  const CpuResources& spec = manifest.spec.value_or(CpuResources());
  const auto cpus = KubeRayCpus(resized ? spec : manifest.from_template.value_or(spec));
  inputs.args.clear();
  if (cpus) inputs.args.push_back(absl::StrCat(option, "=", *cpus));
}

}  // namespace

Runtime AtNextStart(Runtime runtime, const Manifest& manifest, bool resized) {
  if (!manifest.spec) return runtime;
  Inputs inputs = runtime.inputs;
  for (const Follower& follower : manifest.followers) {
    if (const auto number = DownwardValue(follower.from, *manifest.spec, manifest)) Follow(follower, *number, inputs);
  }
  const RuntimeKind& kind = KindOf(runtime);
  const bool from_spec = inputs != runtime.inputs;
  if (kind.processes.started_by_kuberay && manifest.ray_cpus == RayCpus::kResources &&
      (resized || manifest.from_template))
    FollowKubeRay(manifest, resized, kind.reads.option, inputs);
  if (inputs != runtime.inputs) runtime = Relaunched(runtime, inputs);

  const bool may_follow =
      kind.processes.started_by_kuberay && manifest.ray_cpus == RayCpus::kUnknown && resized && !from_spec;
  const auto& stated = runtime.override;
  if (may_follow && stated && !stated->from_environment && stated->cpus > 0 &&
      stated->cpus != KubeRayCpus(*manifest.spec))
    runtime.overrides_unknown = true;
  return runtime;
}

}  // namespace cpulens
