#include "kube/objects.h"

#include <absl/algorithm/container.h>

#include <algorithm>

#include "host/status_macros.h"
#include "kube/annotations.h"
#include "kube/documents.h"
#include "kube/object_fields.h"
#include "model/workload_kinds.h"

namespace cpulens {
namespace {

std::optional<int> MinorVersion(string_view version) {
  return absl::ConsumePrefix(&version, "v1.") ? ParseInteger<int>(TakeUntil(version, '.')) : std::nullopt;
}

// "LimitRanger plugin set: cpu, memory request for container app; cpu limit for init container x"
// "Pod resources updated by my-vpa: container 0: cpu request, cpu limit; container 1: memory request"
Rewriter RewrittenBy(const json& annotations, const ContainerSpec& container, size_t index) {
  for (const string_view part : absl::StrSplit(RawText(At(annotations, {"vpaUpdates"})), ';')) {
    const size_t at = part.find(absl::StrCat("container ", index, ":"));
    if (container.kind == ContainerKind::kApp && at != string_view::npos && absl::StrContains(part.substr(at), "cpu")) {
      return Rewriter::kVpa;
    }
  }
  for (const string_view part : absl::StrSplit(RawText(At(annotations, {"kubernetes.io/limit-ranger"})), ';')) {
    if (absl::EndsWith(part, absl::StrCat("container ", container.name)) &&
        absl::StrContains(part.substr(0, part.find(" for ")), "cpu")) {
      return Rewriter::kLimitRanger;
    }
  }
  return Rewriter::kUnknown;
}

// Empty unless it is a static pod.
std::string ConfigHashOf(const json& metadata) {
  std::string hash = Text(At(metadata, {"annotations", "kubernetes.io/config.hash"}));
  return hash.empty() ? Text(At(metadata, {"annotations", "kubernetes.io/config.mirror"})) : hash;
}

std::string CgroupUidOf(const json& metadata) {
  std::string hash = ConfigHashOf(metadata);
  return hash.empty() ? Text(At(metadata, {"uid"})) : hash;
}

// Reads one object.
class ObjectReader {
 public:
  ObjectReader(const json& object, Cluster& cluster)
      : object_(object),
        metadata_(At(object, {"metadata"})),
        spec_(At(object, {"spec"})),
        status_(At(object, {"status"})),
        cluster_(cluster),
        reader_(cluster.vocabulary) {}

  absl::Status Add(const std::string& kind) {
    const std::string name = Text(At(metadata_, {"name"}));
    if (name.empty()) reader_.Refuse("has no metadata.name");
    if (kind == "Pod") {
      Pod pod = ReadPod();
      if (pod.containers.empty()) reader_.Refuse("has no spec.containers");
      if (reader_.error().empty()) cluster_.pods.push_back(std::move(pod));
      cluster_.has_pods = true;
    } else if (kind == "Node") {
      cluster_.nodes[name] = {reader_.Cpu(At(status_, {"capacity"})), reader_.Cpu(At(status_, {"allocatable"})),
                              MinorVersion(RawText(At(status_, {"nodeInfo", "kubeletVersion"})))};
    } else if (IsPatchableKind(kind) || kind == "RayCluster") {
      Owner owner = ReadOwner({kind, name, Text(At(metadata_, {"uid"}))});
      Owner& known = cluster_.owners[OwnerKey(kind, Text(At(metadata_, {"namespace"})), name)];
      if (owner.version >= known.version) known = std::move(owner);
    } else {
      return absl::OkStatus();
    }
    if (reader_.error().empty()) return absl::OkStatus();
    return absl::DataLossError(absl::StrCat(kind, " \"", name, "\" ", reader_.error()));
  }

 private:
  // {"input": {"containers": [{"name": "app", "requests": {"cpu": "50m"}}]}, "output": {...}, "modified": true}
  Adjustments ReadAdjustments() const {
    const auto note =
        ParsePruned(std::string(RawText(At(metadata_, {"annotations", "autopilot.gke.io/resource-adjustment"}))),
                    {IsNeededKey, [](const json& /*item*/, const json& /*list*/) { return true; }});
    Adjustments adjusted;
    if (!note.ok()) return adjusted;
    SpecReader amounts(nullptr);
    for (const char* list : {"initContainers", "containers"}) {
      for (const json& entry : Items(At(*note, {"input", list})))
        adjusted[Text(At(entry, {"name"}))].written = amounts.Resources(entry);
      for (const json& entry : Items(At(*note, {"output", list}))) {
        const auto found = adjusted.find(Text(At(entry, {"name"})));
        if (found != adjusted.end()) found->second.admitted = amounts.Resources(entry);
      }
    }
    return amounts.error().empty() ? adjusted : Adjustments();
  }

  void ReadStatuses(Pod& pod) {
    std::map<std::string, const json*> status_of;
    for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
      for (const json& status : Items(At(status_, {list}))) status_of[Text(At(status, {"name"}))] = &status;
    }
    size_t apps = 0;
    for (ContainerSpec& container : pod.containers) {
      container.rewritten_by = RewrittenBy(At(metadata_, {"annotations"}), container, apps);
      if (container.kind == ContainerKind::kApp) ++apps;
      const auto found = status_of.find(container.name);
      if (found == status_of.end()) continue;
      const json& status = *found->second;
      container.id = Sanitize(BaseName(RawText(At(status, {"containerID"}))));
      if (At(status, {"resources"}).is_object()) container.applied = reader_.Resources(At(status, {"resources"}));
      container.allocated = reader_.Cpu(At(status, {"allocatedResources"}));
    }
  }

  void ReadResize(Pod& pod) {
    pod.resize_pending = !RawText(At(status_, {"resize"})).empty();
    pod.resize_infeasible = At(status_, {"resize"}) == "Infeasible";
    for (const json& condition : Items(At(status_, {"conditions"}))) {
      if (!absl::StartsWith(RawText(At(condition, {"type"})), "PodResize") || At(condition, {"status"}) == "False")
        continue;
      pod.resize_pending = true;
      pod.resize_infeasible = pod.resize_infeasible || At(condition, {"reason"}) == "Infeasible";
    }
    const auto& writes = Items(At(metadata_, {"managedFields"}));
    pod.may_be_resized =
        pod.resize_pending || Integer(At(metadata_, {"generation"})) > 1 ||
        !At(metadata_, {"annotations", "vpaInPlaceUpdated"}).is_null() ||
        absl::c_any_of(writes, [](const json& write) { return At(write, {"subresource"}) == "resize"; });
  }

  Pod ReadPod() {
    const json& labels = At(metadata_, {"labels"});
    const json& annotations = At(metadata_, {"annotations"});
    Pod pod{reader_.Read(spec_)};
    pod.pod_namespace = Text(At(metadata_, {"namespace"}));
    pod.name = Text(At(metadata_, {"name"}));
    pod.node = Text(At(spec_, {"nodeName"}));
    pod.owner = ControllerOf(metadata_);
    pod.deployer = DeployerOf(metadata_);
    pod.uid = CgroupUidOf(metadata_);
    pod.is_static = !ConfigHashOf(metadata_).empty();
    pod.version = Integer(At(metadata_, {"resourceVersion"}));
    pod.adjusted = ReadAdjustments();
    pod.created = TimeOf(At(metadata_, {"creationTimestamp"}));
    pod.finished = HasFinished(status_);
    pod.opt_out = OptOutNote(RawText(At(annotations, {"cpulens/ignore"})));
    ReadStatuses(pod);
    ReadResize(pod);
    pod.template_hash = Text(At(labels, {"pod-template-hash"}));
    pod.revision = Text(At(labels, {"controller-revision-hash"}));
    pod.template_generation = Text(At(labels, {"pod-template-generation"}));
    pod.ray_cluster = Text(At(labels, {"ray.io/cluster"}));
    pod.ray_group = At(labels, {"ray.io/node-type"}) == "head" ? kRayHeadGroup : Text(At(labels, {"ray.io/group"}));
    return pod;
  }

  PodTemplate ReadTemplate(const json& parent, const char* managed_field = nullptr) {
    PodTemplate pod;
    for (ContainerSpec& container : reader_.Read(At(parent, {"template", "spec"})).containers)
      pod.containers.push_back({container.name, container.kind, container.cpu, std::move(container.declared)});
    if (managed_field == nullptr || Integer(At(metadata_, {"generation"})) <= 1) return pod;
    for (const json& write : Items(At(metadata_, {"managedFields"}))) {
      if (At(write, {"fieldsV1", "f:spec", managed_field}).is_null()) continue;
      pod.written = std::max(pod.written, std::optional(TimeOf(At(write, {"time"}))));
    }
    return pod;
  }

  PodTemplate ReadRayGroup(const json& group, const char* managed_field) {
    PodTemplate pod = ReadTemplate(group, managed_field);
    pod.ray_cpus =
        KubeRayStarts(object_, group) && StatedRayCpus(group).is_null() ? RayCpus::kResources : RayCpus::kStated;
    pod.ray_count_place = RayCountPlaceOf(object_, group);
    return pod;
  }

  Owner ReadOwner(const ObjectName& self) {
    Owner owner;
    owner.self = self;
    owner.owner = ControllerOf(metadata_);
    owner.deployer = DeployerOf(metadata_);
    owner.version = Integer(At(metadata_, {"resourceVersion"}));
    owner.adjusted = ReadAdjustments();
    if (self.kind == "RayCluster") {
      owner.templates[kRayHeadGroup] = ReadRayGroup(At(spec_, {"headGroupSpec"}), "f:headGroupSpec");
      for (const json& group : Items(At(spec_, {"workerGroupSpecs"}))) {
        owner.templates[Text(At(group, {"groupName"}))] = ReadRayGroup(group, "f:workerGroupSpecs");
      }
      return owner;
    }
    owner.templates[""] = ReadTemplate(self.kind == "CronJob" ? At(spec_, {"jobTemplate", "spec"}) : spec_);
    if (self.kind == "DaemonSet") {
      owner.revision = Text(At(metadata_, {"annotations", "deprecated.daemonset.template.generation"}));
      owner.nodes = Integer(At(status_, {"desiredNumberScheduled"}));
    } else if (self.kind == "StatefulSet") {
      owner.revision = Text(At(status_, {"updateRevision"}));
      const json& observed = At(status_, {"observedGeneration"});
      owner.revision_lags = !observed.is_null() && Integer(observed) < Integer(At(metadata_, {"generation"}));
    }
    return owner;
  }

  const json& object_;
  const json& metadata_;
  const json& spec_;
  const json& status_;
  Cluster& cluster_;
  SpecReader reader_;
};

absl::StatusOr<json> ParseDocument(std::string bytes, decltype(Pruning::take_item) take_item) {
  auto document = ParsePruned(std::move(bytes), {IsNeededKey, std::move(take_item)});
  if (document.ok() && At(*document, {"kind"}) == "Status") return absl::DataLossError(kStatusInPlaceOfObjects);
  return document;
}

}  // namespace

std::optional<ObjectName> ControllerOf(const json& metadata) {
  for (const json& reference : Items(At(metadata, {"ownerReferences"}))) {
    if (!IsTrue(At(reference, {"controller"}))) continue;
    return ObjectName{Text(At(reference, {"kind"})), Text(At(reference, {"name"})), Text(At(reference, {"uid"})),
                      IsBuiltIn(reference)};
  }
  return std::nullopt;
}

bool IsPatchableKind(string_view kind) { return FindWorkloadKind(kind) != nullptr; }

std::string OwnerKey(string_view kind, string_view object_namespace, string_view name) {
  return absl::StrCat(kind, "/", object_namespace, "/", name);
}

absl::Status ParseObjects(string_view bytes, Cluster& cluster) {
  const auto documents = ForEachObject(bytes, false, [&](const std::string& kind, const json& object) {
    if (kind.empty()) return absl::DataLossError("it holds something that is no Kubernetes object: it has no kind");
    cluster.has_pods = cluster.has_pods || kind == "PodList";
    return ObjectReader(object, cluster).Add(kind);
  });
  return documents.value_or(1) == 0 ? absl::DataLossError("it is empty") : documents.status();
}

absl::StatusOr<std::string> ParsePodPage(std::string bytes, Cluster& cluster) {
  size_t containers = 0;
  for (const Pod& pod : cluster.pods) containers += pod.containers.size();
  const auto document = ParseDocument(std::move(bytes), [&](const json& item, const json& /*list*/) {
    if (containers > kMaxListedContainers) return true;
    const absl::Status status = ObjectReader(item, cluster).Add("Pod");
    if (status.ok()) containers += cluster.pods.back().containers.size();
    cluster.left_out.Update(status);
    return true;
  });
  if (!document.ok()) return document.status();
  if (containers > kMaxListedContainers)
    return absl::DataLossError(absl::StrCat("it has more than ", kMaxListedContainers, " containers"));
  if (!document->is_object() || !(document->contains("items") || At(*document, {"kind"}) == "PodList"))
    return absl::DataLossError("it is no list of pods");
  if (cluster.version.empty()) cluster.version = Text(At(*document, {"metadata", "resourceVersion"}));
  return std::string(RawText(At(*document, {"metadata", "continue"})));
}

absl::StatusOr<PodEvent> ParsePodEvent(string_view line, const Vocabulary* vocabulary) {
  const auto is_needed = [](std::string_view key) { return key == "object" || key == "code" || IsNeededKey(key); };
  ASSIGN_OR_RETURN(
      const json document,
      ParsePruned(std::string(line), {is_needed, [](const json& /*item*/, const json& /*list*/) { return true; }}));
  const string_view type = RawText(At(document, {"type"}));
  const json& object = At(document, {"object"});
  if (type == "ERROR")
    return PodEvent{.error_code = static_cast<int>(std::clamp<int64_t>(Integer(At(object, {"code"})), 400, 599))};
  PodEvent event{.version = Text(At(object, {"metadata", "resourceVersion"}))};
  if (type == "BOOKMARK") return event;
  if (type != "ADDED" && type != "MODIFIED" && type != "DELETED")
    return absl::InvalidArgumentError("the answer is no stream of events");
  event.uid = CgroupUidOf(At(object, {"metadata"}));
  if (type == "DELETED") return event;
  Cluster found{.vocabulary = vocabulary};
  event.left_out = ObjectReader(object, found).Add("Pod");
  if (event.left_out.ok()) event.pod = std::move(found.pods.front());
  return event;
}

absl::Status ParseOneObject(std::string bytes, const std::string& kind, Cluster& cluster) {
  const auto document =
      ParseDocument(std::move(bytes), [](const json& /*item*/, const json& /*list*/) { return true; });
  return document.ok() ? ObjectReader(*document, cluster).Add(kind) : document.status();
}

}  // namespace cpulens
