#include "kube/manifest.h"

#include <absl/algorithm/container.h>

#include <algorithm>
#include <cstdlib>
#include <functional>

#include "kube/annotations.h"

namespace cpulens {
namespace {

const Owner* FindObject(const Cluster& cluster, const Pod& pod, const ObjectName& name) {
  const auto found = cluster.owners.find(OwnerKey(name.kind, pod.pod_namespace, name.name));
  if (found == cluster.owners.end()) return nullptr;
  // An object of the same name that was made later is not the owner.
  const std::string& uid = found->second.self.uid;
  return uid.empty() || name.uid.empty() || uid == name.uid ? &found->second : nullptr;
}

const Owner* FindOwner(const Cluster& cluster, const Pod& pod) {
  return FindObject(cluster, pod, pod.owner.value_or(ObjectName{"RayCluster", pod.ray_cluster, ""}));
}

// The object that people edit. Its kind is empty if there is none.
ObjectName WorkloadOf(const Pod& pod, const Owner* owner) {
  if (owner != nullptr) {
    const bool generated = owner->owner && (owner->self.kind == "ReplicaSet" || owner->owner->kind == "CronJob");
    return generated ? *owner->owner : pod.owner.value_or(owner->self);
  }
  if (!pod.owner || pod.owner->kind == "Node") return {};
  string_view name = pod.owner->name;
  if (pod.owner->kind == "ReplicaSet" && !pod.template_hash.empty() &&
      absl::ConsumeSuffix(&name, "-" + pod.template_hash)) {
    return {"Deployment", std::string(name)};
  }
  return *pod.owner;
}

const PodTemplate* PresentTemplate(const Pod& pod, const Owner* owner) {
  if (owner == nullptr) return nullptr;
  const auto found = owner->templates.find(owner->self.kind == "RayCluster" ? pod.ray_group : "");
  return found == owner->templates.end() ? nullptr : &found->second;
}

// Null during a rollout, when the owner's template is newer than the pod.
const PodTemplate* TemplateOf(const Pod& pod, const Owner& owner) {
  const std::string& revision = owner.self.kind == "DaemonSet" ? pod.template_generation : pod.revision;
  if ((owner.older_pods && !owner.older_pods->contains(pod.uid)) || owner.revision_lags ||
      (!owner.revision.empty() && !revision.empty() && revision != owner.revision))
    return nullptr;
  const PodTemplate* present = PresentTemplate(pod, &owner);
  return present == nullptr || present->written > pod.created ? nullptr : present;
}

const PodTemplate::Container* FindIn(const PodTemplate* pod, const std::string& container) {
  if (pod == nullptr) return nullptr;
  const auto found =
      absl::c_find_if(pod->containers, [&](const PodTemplate::Container& one) { return one.name == container; });
  return found == pod->containers.end() ? nullptr : &*found;
}

bool ShareAList(ContainerKind a, ContainerKind b) { return (a == ContainerKind::kApp) == (b == ContainerKind::kApp); }

// REQUIRES: `container` is one of `all`.
template <typename Container>
std::vector<std::string> NamesBefore(const Container& container, const std::vector<Container>& all) {
  std::vector<std::string> names;
  for (const Container* other = all.data(); other != &container; ++other) {
    if (ShareAList(other->kind, container.kind)) names.push_back(other->name);
  }
  return names;
}

// Autopilot rewrites the template as well, so only its note has the owner's numbers. A note on other numbers is stale.
void UndoAutopilot(const Adjustments& adjusted, const std::string& container, Manifest& manifest) {
  const auto found = adjusted.find(container);
  if (found == adjusted.end() || found->second.admitted != manifest.from_template.value_or(*manifest.spec)) return;
  if (manifest.rewritten_by == Rewriter::kUnknown && found->second.written != found->second.admitted)
    manifest.rewritten_by = Rewriter::kAutopilot;
  manifest.from_template = found->second.written;
}

// `top` is the workload's own object.
Obstacle FindObstacle(const Pod& pod, const ObjectName& workload, const Owner* top, bool template_known,
                      bool in_template) {
  if (workload.kind.empty()) return pod.is_static || pod.owner ? Obstacle::kStaticPod : Obstacle::kBarePod;
  if (!workload.built_in || !IsPatchableKind(workload.kind)) return Obstacle::kCustomResource;
  if (workload.kind == "Job") return Obstacle::kRunningJob;
  if (top != nullptr && top->owner) return Obstacle::kOperator;
  if (template_known) return in_template ? Obstacle::kNone : Obstacle::kInjected;
  return pod.containers.size() > 1 || workload.kind == "ReplicaSet" ? Obstacle::kOwnerUnknown : Obstacle::kNone;
}

void ResolveOwners(const Cluster& cluster, const Pod& pod, const Owner* owner, const ObjectName& workload,
                   const std::string& container, Manifest& manifest) {
  const Owner* top = FindObject(cluster, pod, workload);
  // A container that the template lacks was injected, not rewritten.
  if (const auto* written = FindIn(owner != nullptr ? TemplateOf(pod, *owner) : nullptr, container)) {
    manifest.from_template = written->cpu;
    manifest.template_owner = absl::StrCat(owner->self.kind, "/", owner->self.name);
    UndoAutopilot(owner->adjusted.empty() && top != nullptr ? top->adjusted : owner->adjusted, container, manifest);
  }
  UndoAutopilot(pod.adjusted, container, manifest);
  if (manifest.from_template && manifest.template_owner.empty()) manifest.template_owner = "Pod/" + pod.name;

  const PodTemplate* present = PresentTemplate(pod, top != nullptr ? top : owner);
  // An injector can also move a container to the other list, where a patch would add a second one of that name.
  if (const auto* written = FindIn(present, container);
      written != nullptr && ShareAList(written->kind, manifest.kind)) {
    manifest.in_template = written->declared;
    manifest.earlier_containers = NamesBefore(*written, present->containers);
    if (written->cpu != manifest.from_template) manifest.newer_template = written->cpu;
  }
  // A ReplicaSet has its Deployment's annotations, and a pod only its template's.
  manifest.deployer = pod.deployer;
  for (const Owner* object : {owner, top}) {
    if (object != nullptr && object->deployer) manifest.deployer = object->deployer;
  }
  if (present != nullptr) manifest.ray_count_place = present->ray_count_place;
  manifest.obstacle = FindObstacle(pod, workload, top, present != nullptr, manifest.in_template.has_value());
  if (manifest.obstacle == Obstacle::kOperator) manifest.controller = {top->owner->kind, top->owner->name};
  if (!pod.ray_cluster.empty()) manifest.ray_cpus = present != nullptr ? present->ray_cpus : RayCpus::kUnknown;
}

// Sidecars run beside everything that starts after them; other init containers run one at a time.
Millicpus SumContainers(const Pod& pod, const std::function<Millicpus(const ContainerSpec&)>& amount) {
  Millicpus running = 0;
  Millicpus peak = 0;
  for (const ContainerSpec& container : pod.containers) {
    if (container.kind == ContainerKind::kInit) {
      peak = std::max(peak, running + amount(container));
    } else {
      running += amount(container);
    }
  }
  return std::max(peak, running);
}

}  // namespace

Manifest ManifestOf(const PodSpec& pod, const ContainerSpec& container) {
  const auto is_guaranteed = [&](const ContainerSpec& other) {
    const bool cpu = other.cpu.limit && other.cpu.request.value_or(*other.cpu.limit) == other.cpu.limit;
    return other.memory_guaranteed && (cpu || &other == &container);
  };
  return {.image = container.image,
          .kind = container.kind,
          .spec = container.cpu,
          .rewritten_by = container.rewritten_by,
          .pod_level = pod.pod_level,
          .memory_limit_bytes = container.memory_limit_bytes,
          .guaranteed_but_for_cpu = absl::c_all_of(pod.containers, is_guaranteed),
          .privileged = container.privileged,
          .never_restarts = pod.never_restarts,
          .followers = container.followers,
          .in_pod = container.declared,
          .earlier_containers = NamesBefore(container, pod.containers)};
}

Manifest ResolveManifest(const Cluster& cluster, const Pod& pod, const std::string& container,
                         absl::Duration quota_since) {
  const ContainerSpec* spec = pod.Find(container);
  Manifest manifest = spec != nullptr ? ManifestOf(pod, *spec) : Manifest{.obstacle = Obstacle::kInjected};
  const Owner* owner = FindOwner(cluster, pod);
  const ObjectName workload = WorkloadOf(pod, owner);
  manifest.workload = {workload.kind, workload.name};
  ApplyOptOut(pod.opt_out, container, cluster.vocabulary, manifest);
  if (spec == nullptr) return manifest;
  if (const auto node = cluster.nodes.find(pod.node); node != cluster.nodes.end()) {
    constexpr int kDownwardHasPodLimitFrom = 34;
    manifest.node_allocatable = node->second.allocatable;
    if (const auto minor = node->second.kubelet_minor; minor && pod.pod_level.limit)
      manifest.downward_has_pod_limit = *minor >= kDownwardHasPodLimitFrom;
  }
  // The status can have a pod-level limit where the spec has none, no limit for exclusive CPUs, and runc's rounding.
  const auto applied_limit = spec->applied ? spec->applied->limit : std::nullopt;
  const bool limit_lags = applied_limit && spec->cpu.limit && std::abs(*applied_limit - *spec->cpu.limit) >= 10;
  const bool request_lags = spec->allocated && spec->cpu.request && spec->allocated != spec->cpu.request;
  manifest.resize_pending = pod.resize_pending || limit_lags || request_lags;
  manifest.may_be_resized = pod.may_be_resized || manifest.resize_pending;
  manifest.older_than_limits = cluster.read_at < quota_since;
  ResolveOwners(cluster, pod, owner, workload, container, manifest);
  return manifest;
}

bool LacksOwner(const Cluster& cluster, const Pod& pod) {
  const bool has_template =
      pod.owner && (pod.owner->built_in ? IsPatchableKind(pod.owner->kind) : pod.owner->kind == "RayCluster");
  return has_template && FindOwner(cluster, pod) == nullptr;
}

Millicpus PodRequest(const Pod& pod) {
  // During a resize the scheduler reserves the larger of the old and the new request.
  const auto request = [&](const ContainerSpec& container) {
    const Millicpus wanted = container.cpu.request.value_or(0);
    if (!container.applied || container.kind == ContainerKind::kInit) return wanted;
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
