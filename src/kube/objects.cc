#include "kube/objects.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "host/text.h"
#include "kube/pruned_json.h"

namespace cpulens {
namespace {

using nlohmann::json;

constexpr size_t kMostContainersInPod = 1000;

// env, command and most annotations are not among them.
bool IsNeededKey(const std::string& key) {
  static const std::set<std::string> kKeys = absl::StrSplit(
      "kind items metadata continue name namespace uid generation creationTimestamp ownerReferences controller labels "
      "annotations managedFields subresource time fieldsV1 f:spec f:headGroupSpec f:workerGroupSpecs spec nodeName "
      "containers initContainers restartPolicy resources requests limits cpu overhead template headGroupSpec "
      "workerGroupSpecs groupName status phase resize conditions type reason containerStatuses initContainerStatuses "
      "containerID allocatedResources capacity allocatable updateRevision observedGeneration pod-template-hash "
      "controller-revision-hash pod-template-generation ray.io/cluster ray.io/group ray.io/node-type cpulens/ignore "
      "kubernetes.io/config.hash kubernetes.io/config.mirror kubernetes.io/limit-ranger vpaUpdates vpaInPlaceUpdated "
      "deprecated.daemonset.template.generation",
      ' ');
  return kKeys.contains(key);
}

// Null where the path leads nowhere.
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
  return value.is_string() ? string_view(value.get_ref<const std::string&>()) : string_view();
}
std::string Text(const json& value) { return Sanitize(RawText(value)); }
int64_t Integer(const json& value) { return value.is_number_integer() ? value.get<int64_t>() : 0; }

absl::Time TimeOf(const json& value) {
  absl::Time time = absl::InfinitePast();
  return absl::ParseTime(absl::RFC3339_full, RawText(value), &time, nullptr) ? time : absl::InfinitePast();
}

std::optional<ObjectName> ControllerOf(const json& metadata) {
  for (const json& reference : Items(At(metadata, {"ownerReferences"}))) {
    if (At(reference, {"controller"}) != true) continue;
    return ObjectName{Text(At(reference, {"kind"})), Text(At(reference, {"name"})), Text(At(reference, {"uid"}))};
  }
  return std::nullopt;
}

// "LimitRanger plugin set: cpu, memory request for container app; cpu limit for init container x"
// "Pod resources updated by my-vpa: container 0: cpu request, cpu limit; container 1: memory request"
Rewriter RewrittenBy(const json& annotations, const ContainerSpec& container, size_t index) {
  for (const string_view part : absl::StrSplit(RawText(At(annotations, {"vpaUpdates"})), ';')) {
    const size_t at = part.find(absl::StrCat("container ", index, ":"));
    if (container.kind == ContainerSpec::Kind::kApp && at != string_view::npos &&
        absl::StrContains(part.substr(at), "cpu")) {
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

// Reads one object, and remembers the first thing that was wrong with it.
class ObjectReader {
 public:
  explicit ObjectReader(const json& object)
      : metadata_(At(object, {"metadata"})), spec_(At(object, {"spec"})), status_(At(object, {"status"})) {}

  absl::Status AddTo(Cluster& cluster, const std::string& kind) {
    const std::string name = Text(At(metadata_, {"name"}));
    const std::string object_namespace = Text(At(metadata_, {"namespace"}));
    if (name.empty()) error_ = "has no metadata.name";
    if (kind == "Pod") {
      Pod pod = ReadPod();
      if (pod.containers.empty()) error_ = "has no spec.containers";
      if (error_.empty()) cluster.pods.push_back(std::move(pod));
      cluster.has_pods = true;
    } else if (kind == "Node") {
      cluster.nodes[name] = {Cpu(At(status_, {"capacity"})), Cpu(At(status_, {"allocatable"}))};
    } else if (kind == "ReplicaSet" || kind == "StatefulSet" || kind == "DaemonSet" || kind == "Job" ||
               kind == "RayCluster") {
      cluster.owners[OwnerKey(kind, object_namespace, name)] = ReadOwner({kind, name, Text(At(metadata_, {"uid"}))});
    } else {
      return absl::OkStatus();
    }
    return error_.empty() ? absl::OkStatus() : absl::DataLossError(absl::StrCat(kind, " \"", name, "\" ", error_));
  }

 private:
  std::optional<Millicpus> Cpu(const json& amounts) {
    const json& value = At(amounts, {"cpu"});
    if (value.is_null()) return std::nullopt;
    // A custom resource's template can have a bare number.
    const auto cpus = ParseQuantity(value.is_number() ? value.dump() : RawText(value));
    if (!cpus) error_ = "has a cpu amount that is not a quantity such as 2, 0.5 or 500m";
    return cpus;
  }

  CpuResources Resources(const json& parent) {
    CpuResources cpu{Cpu(At(parent, {"resources", "requests"})), Cpu(At(parent, {"resources", "limits"}))};
    if (cpu.limit == 0) cpu.limit.reset();
    return cpu;
  }

  void ReadContainers(const char* list, const char* statuses, ContainerSpec::Kind kind, Pod& pod) {
    std::map<std::string, const json*> status_of;
    for (const json& status : Items(At(status_, {statuses}))) status_of[Text(At(status, {"name"}))] = &status;
    size_t index = 0;
    for (const json& entry : Items(At(spec_, {list}))) {
      if (pod.containers.size() == kMostContainersInPod) {
        error_ = absl::StrCat("has more than ", kMostContainersInPod, " containers");
        return;
      }
      ContainerSpec& container = pod.containers.emplace_back();
      container.name = Text(At(entry, {"name"}));
      const bool sidecar = kind == ContainerSpec::Kind::kInit && At(entry, {"restartPolicy"}) == "Always";
      container.kind = sidecar ? ContainerSpec::Kind::kSidecar : kind;
      container.cpu = Resources(entry);
      container.rewritten_by = RewrittenBy(At(metadata_, {"annotations"}), container, index++);
      const auto found = status_of.find(container.name);
      if (found == status_of.end()) continue;
      const json& status = *found->second;
      container.id = Sanitize(BaseName(RawText(At(status, {"containerID"}))));
      if (At(status, {"resources"}).is_object()) container.applied = Resources(status);
      container.allocated = Cpu(At(status, {"allocatedResources"}));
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
    pod.may_be_resized = pod.resize_pending || Integer(At(metadata_, {"generation"})) > 1 ||
                         !At(metadata_, {"annotations", "vpaInPlaceUpdated"}).is_null() ||
                         std::any_of(writes.begin(), writes.end(),
                                     [](const json& write) { return At(write, {"subresource"}) == "resize"; });
  }

  Pod ReadPod() {
    const json& labels = At(metadata_, {"labels"});
    const json& annotations = At(metadata_, {"annotations"});
    Pod pod;
    pod.pod_namespace = Text(At(metadata_, {"namespace"}));
    pod.name = Text(At(metadata_, {"name"}));
    pod.node = Text(At(spec_, {"nodeName"}));
    pod.owner = ControllerOf(metadata_);
    pod.uid = Text(At(metadata_, {"uid"}));
    for (const char* key : {"kubernetes.io/config.mirror", "kubernetes.io/config.hash"}) {
      if (const std::string hash = Text(At(annotations, {key})); !hash.empty()) pod.uid = hash;
    }
    pod.created = TimeOf(At(metadata_, {"creationTimestamp"}));
    pod.finished = At(status_, {"phase"}) == "Succeeded" || At(status_, {"phase"}) == "Failed";
    pod.ignored = At(annotations, {"cpulens/ignore"}) == "true";
    ReadContainers("initContainers", "initContainerStatuses", ContainerSpec::Kind::kInit, pod);
    ReadContainers("containers", "containerStatuses", ContainerSpec::Kind::kApp, pod);
    pod.pod_level = Resources(spec_);
    pod.overhead = Cpu(At(spec_, {"overhead"})).value_or(0);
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
    for (const char* list : {"initContainers", "containers"}) {
      for (const json& entry : Items(At(parent, {"template", "spec", list}))) {
        pod.containers[Text(At(entry, {"name"}))] = Resources(entry);
      }
    }
    if (managed_field == nullptr || Integer(At(metadata_, {"generation"})) <= 1) return pod;
    for (const json& write : Items(At(metadata_, {"managedFields"}))) {
      if (At(write, {"fieldsV1", "f:spec", managed_field}).is_null()) continue;
      pod.written = std::max(pod.written, TimeOf(At(write, {"time"})));
    }
    return pod;
  }

  Owner ReadOwner(const ObjectName& self) {
    Owner owner;
    owner.self = self;
    owner.owner = ControllerOf(metadata_);
    if (self.kind == "RayCluster") {
      owner.templates[kRayHeadGroup] = ReadTemplate(At(spec_, {"headGroupSpec"}), "f:headGroupSpec");
      for (const json& group : Items(At(spec_, {"workerGroupSpecs"}))) {
        owner.templates[Text(At(group, {"groupName"}))] = ReadTemplate(group, "f:workerGroupSpecs");
      }
      return owner;
    }
    owner.templates[""] = ReadTemplate(spec_);
    if (self.kind == "DaemonSet") {
      owner.revision = Text(At(metadata_, {"annotations", "deprecated.daemonset.template.generation"}));
    } else if (self.kind == "StatefulSet") {
      owner.revision = Text(At(status_, {"updateRevision"}));
      const json& observed = At(status_, {"observedGeneration"});
      owner.revision_lags = !observed.is_null() && Integer(observed) < Integer(At(metadata_, {"generation"}));
    }
    return owner;
  }

  const json& metadata_;
  const json& spec_;
  const json& status_;
  std::string error_;
};

absl::StatusOr<json> ParseDocument(string_view bytes, decltype(Pruning::take_item) take_item) {
  auto document = ParsePruned(bytes, {IsNeededKey, std::move(take_item)});
  if (document.ok() && At(*document, {"kind"}) == "Status")
    return absl::DataLossError("it holds an error from the API server, not objects");
  return document;
}

absl::Status AddObjects(const json& object, string_view assumed_kind, int depth, Cluster& cluster) {
  constexpr int kMostNesting = 3;
  std::string kind = Text(At(object, {"kind"}));
  if (kind.empty()) kind = std::string(assumed_kind);
  if (!object.is_array() && !absl::EndsWith(kind, "List")) {
    if (kind.empty() || !object.is_object())
      return absl::DataLossError("it holds something that is no Kubernetes object: it has no kind");
    return ObjectReader(object).AddTo(cluster, kind);
  }
  if (depth > kMostNesting) return absl::DataLossError("its lists are nested too deeply");
  cluster.has_pods = cluster.has_pods || kind == "PodList";
  for (const json& item : Items(object.is_array() ? object : At(object, {"items"}))) {
    if (auto status = AddObjects(item, absl::StripSuffix(kind, "List"), depth + 1, cluster); !status.ok())
      return status;
  }
  return absl::OkStatus();
}

}  // namespace

std::string OwnerKey(string_view kind, string_view object_namespace, string_view name) {
  return absl::StrCat(kind, "/", object_namespace, "/", name);
}

absl::Status ParseObjects(string_view bytes, Cluster& cluster) {
  absl::Status status;
  const auto document = ParseDocument(bytes, [&](const json& item, const json& list) {
    const string_view kind = absl::StripSuffix(RawText(At(list, {"kind"})), "List");
    // The list may still say what its items are.
    if (kind.empty() && item.is_object() && !item.contains("kind")) return false;
    if (status.ok()) status = AddObjects(item, kind, 1, cluster);
    return true;
  });
  if (!document.ok()) return document.status();
  return status.ok() ? AddObjects(*document, "", 0, cluster) : status;
}

absl::StatusOr<std::string> ParsePodPage(string_view bytes, Cluster& cluster) {
  size_t containers = 0;
  for (const Pod& pod : cluster.pods) containers += pod.containers.size();
  const auto document = ParseDocument(bytes, [&](const json& item, const json& /*list*/) {
    if (containers > kMostListedContainers) return true;
    const absl::Status status = ObjectReader(item).AddTo(cluster, "Pod");
    if (status.ok()) containers += cluster.pods.back().containers.size();
    cluster.left_out.Update(status);
    return true;
  });
  if (!document.ok()) return document.status();
  if (containers > kMostListedContainers)
    return absl::DataLossError(absl::StrCat("it has more than ", kMostListedContainers, " containers"));
  if (!document->is_object() || !(document->contains("items") || At(*document, {"kind"}) == "PodList"))
    return absl::DataLossError("it is no list of pods");
  return std::string(RawText(At(*document, {"metadata", "continue"})));
}

absl::Status ParseOneObject(string_view bytes, const std::string& kind, Cluster& cluster) {
  const auto document = ParseDocument(bytes, [](const json& /*item*/, const json& /*list*/) { return true; });
  return document.ok() ? ObjectReader(*document).AddTo(cluster, kind) : document.status();
}

}  // namespace cpulens
