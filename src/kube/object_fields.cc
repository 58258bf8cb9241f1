#include "kube/object_fields.h"

#include <unordered_set>

namespace cpulens {

bool IsNeededKey(std::string_view key) {
  constexpr string_view kWords =
      "apiVersion kind items metadata continue name namespace uid generation resourceVersion creationTimestamp "
      "ownerReferences controller labels annotations managedFields subresource time fieldsV1 f:spec f:headGroupSpec "
      "f:workerGroupSpecs spec nodeName containers initContainers restartPolicy image command args resources requests "
      "limits cpu CPU memory overhead resizePolicy resourceName securityContext privileged env envFrom value valueFrom "
      "configMapKeyRef secretKeyRef fieldRef fileKeyRef resourceFieldRef resource divisor containerName template "
      "jobTemplate headGroupSpec workerGroupSpecs groupName rayStartParams num-cpus status phase resize conditions "
      "type desiredNumberScheduled num-gpus nodeInfo kubeletVersion argocd.argoproj.io/tracking-id heritage release "
      "argocd.argoproj.io/instance helm.toolkit.fluxcd.io/name kustomize.toolkit.fluxcd.io/name "
      "meta.helm.sh/release-name app.kubernetes.io/managed-by app.kubernetes.io/instance "
      "reason containerStatuses initContainerStatuses containerID allocatedResources capacity allocatable "
      "updateRevision observedGeneration pod-template-hash controller-revision-hash pod-template-generation "
      "ray.io/cluster ray.io/group ray.io/node-type ray.io/overwrite-container-cmd cpulens/ignore cpulens/runtime "
      "kubernetes.io/config.hash kubernetes.io/config.mirror kubernetes.io/limit-ranger vpaUpdates vpaInPlaceUpdated "
      "autopilot.gke.io/resource-adjustment input output deprecated.daemonset.template.generation";
  static const auto kKeys = [&] {
    std::unordered_set<std::string_view> keys;
    for (const string_view word : absl::StrSplit(kWords, ' ')) keys.emplace(word.data(), word.size());
    return keys;
  }();
  return kKeys.contains(key);
}

const json& At(const json& from, std::initializer_list<const char*> path) {
  static const json kNull;
  const json* value = &from;
  for (const char* key : path) {
    const auto found = value->is_object() ? value->find(key) : value->end();
    if (found == value->end()) return kNull;
    value = &*found;
  }
  return *value;
}

const json::array_t& Items(const json& value) {
  static const json::array_t kNone;
  return value.is_array() ? value.get_ref<const json::array_t&>() : kNone;
}

string_view RawText(const json& value) {
  return value.is_string() ? string_view(value.get_ref<const std::string&>()) : "";  // Never null, for memcpy.
}

std::string ScalarText(const json& value) {
  return value.is_number() || value.is_boolean() ? value.dump() : std::string(RawText(value));
}

std::string Text(const json& value) { return Sanitize(RawText(value)); }

int64_t Integer(const json& value) { return ParseInteger(ScalarText(value)).value_or(0); }

bool IsTrue(const json& value) {
  const std::string text = ScalarText(value);
  return absl::EqualsIgnoreCase(text, "true") || absl::EqualsIgnoreCase(text, "yes") ||
         absl::EqualsIgnoreCase(text, "on");
}

absl::Time TimeOf(const json& value) {
  absl::Time time = absl::InfinitePast();
  return absl::ParseTime(absl::RFC3339_full, RawText(value), &time, nullptr) ? time : absl::InfinitePast();
}

bool HasFinished(const json& pod_status) {
  const json& phase = At(pod_status, {"phase"});
  return phase == "Succeeded" || phase == "Failed";
}

bool IsBuiltIn(const json& object) { return !absl::StrContains(DirName(RawText(At(object, {"apiVersion"}))), '.'); }

}  // namespace cpulens
