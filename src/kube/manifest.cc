#include "kube/manifest.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <cstdlib>
#include <functional>

namespace cpulens {
namespace {

const Owner* FindOwner(const Cluster& cluster, const Pod& pod) {
  const ObjectName name = pod.owner.value_or(ObjectName{"RayCluster", pod.ray_cluster, ""});
  const auto found = cluster.owners.find(OwnerKey(name.kind, pod.pod_namespace, name.name));
  if (found == cluster.owners.end()) return nullptr;
  // An object of the same name that was made later is not the owner.
  const std::string& uid = found->second.self.uid;
  return uid.empty() || name.uid.empty() || uid == name.uid ? &found->second : nullptr;
}

std::string WorkloadOf(const Pod& pod, const Owner* owner) {
  const auto label = [](const ObjectName& name) { return absl::StrCat(name.kind, "/", name.name); };
  if (owner != nullptr) {
    const bool generated = owner->owner && (owner->self.kind == "ReplicaSet" || owner->owner->kind == "CronJob");
    return label(generated ? *owner->owner : owner->self);
  }
  if (!pod.owner || pod.owner->kind == "Node") return "";
  string_view name = pod.owner->name;
  if (pod.owner->kind == "ReplicaSet" && !pod.template_hash.empty() &&
      absl::ConsumeSuffix(&name, "-" + pod.template_hash)) {
    return absl::StrCat("Deployment/", name);
  }
  return label(*pod.owner);
}

// Null during a rollout, when the owner's template is newer than the pod.
const PodTemplate* TemplateOf(const Pod& pod, const Owner& owner) {
  const std::string& revision = owner.self.kind == "DaemonSet" ? pod.template_generation : pod.revision;
  if (pod.newer_than_owner || owner.revision_lags ||
      (!owner.revision.empty() && !revision.empty() && revision != owner.revision))
    return nullptr;
  const auto found = owner.templates.find(owner.self.kind == "RayCluster" ? pod.ray_group : "");
  return found == owner.templates.end() || found->second.written > pod.created ? nullptr : &found->second;
}

// Sidecars run beside everything that starts after them; other init containers run one at a time.
Millicpus SumContainers(const Pod& pod, const std::function<Millicpus(const ContainerSpec&)>& amount) {
  Millicpus running = 0;
  Millicpus peak = 0;
  for (const ContainerSpec& container : pod.containers) {
    if (container.kind == ContainerSpec::Kind::kInit) {
      peak = std::max(peak, running + amount(container));
    } else {
      running += amount(container);
    }
  }
  return std::max(peak, running);
}

}  // namespace

Manifest ResolveManifest(const Cluster& cluster, const Pod& pod, const std::string& container,
                         absl::Duration quota_since) {
  const Owner* owner = FindOwner(cluster, pod);
  Manifest manifest;
  manifest.workload = WorkloadOf(pod, owner);
  manifest.ignored = pod.ignored;
  const auto spec = std::find_if(pod.containers.begin(), pod.containers.end(),
                                 [&](const ContainerSpec& candidate) { return candidate.name == container; });
  if (spec == pod.containers.end()) return manifest;
  manifest.spec = spec->cpu;
  manifest.rewritten_by = spec->rewritten_by;
  manifest.pod_level = pod.pod_level;
  // The status can have a pod-level limit where the spec has none, no limit for exclusive CPUs, and runc's rounding.
  const auto applied_limit = spec->applied ? spec->applied->limit : std::nullopt;
  const bool limit_lags = applied_limit && spec->cpu.limit && std::abs(*applied_limit - *spec->cpu.limit) >= 10;
  const bool request_lags = spec->allocated && spec->cpu.request && spec->allocated != spec->cpu.request;
  manifest.resize_pending = pod.resize_pending || limit_lags || request_lags;
  manifest.may_be_resized = pod.may_be_resized || manifest.resize_pending;
  manifest.older_than_limits = cluster.read_at < quota_since;

  // A container that the template lacks was injected, not rewritten.
  if (const PodTemplate* from = owner != nullptr ? TemplateOf(pod, *owner) : nullptr) {
    if (const auto found = from->containers.find(container); found != from->containers.end()) {
      manifest.from_template = found->second;
      manifest.template_owner = absl::StrCat(owner->self.kind, "/", owner->self.name);
    }
  }
  return manifest;
}

Millicpus PodRequest(const Pod& pod) {
  // During a resize the scheduler reserves the larger of the old and the new request.
  const auto request = [&](const ContainerSpec& container) {
    const Millicpus wanted = container.cpu.request.value_or(0);
    if (!container.applied || container.kind == ContainerSpec::Kind::kInit) return wanted;
    const Millicpus held = std::max(container.applied->request.value_or(0), container.allocated.value_or(0));
    return pod.resize_infeasible ? held : std::max(wanted, held);
  };
  return pod.pod_level.request.value_or(SumContainers(pod, request)) + pod.overhead;
}

Millicpus PodLimit(const Pod& pod) {
  const Millicpus limit = pod.pod_level.limit.value_or(
      SumContainers(pod, [](const ContainerSpec& container) { return container.cpu.limit.value_or(0); }));
  return limit == 0 ? 0 : limit + pod.overhead;
}

}  // namespace cpulens
