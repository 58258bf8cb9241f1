#include <absl/strings/numbers.h>

#include <algorithm>

#include "kube/derived_values.h"
#include "kube/object_fields.h"
#include "kube/pod_spec.h"
#include "kube/pruner.h"
#include "kube/written.h"

namespace cpulens {
namespace {

// rayStartParams has JSON, quoted once more for a shell.
std::map<std::string, double> CustomRayResources(const json& group) {
  const std::string quoted = absl::StrReplaceAll(RawText(At(group, {"rayStartParams", "resources"})), {{"\\", ""}});
  const size_t open = std::min(quoted.find('{'), quoted.size());
  const json stated = json::parse(quoted.substr(open, quoted.find('}') + 1 - open), nullptr, false);
  std::map<std::string, double> resources;
  for (const json* amounts : {&stated, &At(group, {"resources"})}) {
    for (auto entry = amounts->begin(); amounts->is_object() && entry != amounts->end(); ++entry) {
      const std::string& name = entry.key();
      const bool built_in = absl::EqualsIgnoreCase(name, "cpu") || absl::EqualsIgnoreCase(name, "memory") ||
                            absl::EndsWithIgnoreCase(name, "gpu") || name == kLineKey;
      double amount = 0;
      if (!built_in && absl::SimpleAtod(ScalarText(*entry), &amount) && amount > 0 && amount < 1e18)
        resources[Sanitize(name, 64)] = amount;
    }
  }
  return resources;
}

}  // namespace

void AddKubeRay(const json& object, const WrittenPod& pod, WrittenContainer& container) {
  const json& group = *pod.ray_group;
  WrittenRay& ray = container.ray.emplace(
      WrittenRay{ScalarText(At(*pod.ray_cluster, {"rayVersion"})), {}, CustomRayResources(group)});
  container.manifest.ray_cpus = RayCpus::kStated;
  container.manifest.ray_count_place = RayCountPlaceOf(object, group);
  const json& resources = At(group, {"resources"});
  if (resources.is_object() && resources.size() > resources.count(kLineKey) && StartParamsHaveResources(group))
    container.fault = "its group has resources both in rayStartParams and in resources, which KubeRay refuses";
  if (!KubeRayStarts(object, group)) return;
  std::vector<std::string>& args = ray.args.emplace();
  if (&group == &At(*pod.ray_cluster, {"headGroupSpec"})) args.emplace_back("--head");
  std::optional<int> cpus = KubeRayCpus(container.manifest.from_template.value_or(CpuResources()));
  if (const json& stated = StatedRayCpus(group); stated.is_null()) {
    container.manifest.ray_cpus = RayCpus::kResources;
  } else if (const auto amount = ParseQuantity(ScalarText(stated))) {
    cpus = WholeCpus(*amount);
  } else {
    container.fault = "its group's num-cpus is no number";
  }
  if (cpus) args.push_back(absl::StrCat("--num-cpus=", *cpus));
}

}  // namespace cpulens
