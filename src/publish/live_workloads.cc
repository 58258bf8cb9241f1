#include "publish/live_workloads.h"

#include "host/log.h"
#include "kube/object_fields.h"
#include "model/workload_kinds.h"

namespace cpulens {
namespace {

// A ReplicaSet and a Job have their owner's name and one word more. A static pod's name ends in its node's.
std::vector<std::string> WorkloadNamesOf(const json& pod) {
  const std::string name = Text(At(pod, {"metadata", "name"}));
  const std::string node = Text(At(pod, {"spec", "nodeName"}));
  std::vector<std::string> names = {name};
  if (!node.empty() && name.ends_with("-" + node)) names.push_back(absl::StrCat(absl::StripSuffix(name, node), "*"));
  for (const json& owner : Items(At(pod, {"metadata", "ownerReferences"}))) {
    const std::string owner_name = Text(At(owner, {"name"}));
    names.push_back(owner_name);
    if (At(owner, {"kind"}) == "ReplicaSet" || At(owner, {"kind"}) == "Job")
      names.push_back(owner_name.substr(0, owner_name.rfind('-')));
  }
  return names;
}

}  // namespace

std::optional<json> LiveWorkloads::FindOwner(const std::string& in_namespace, string_view label) {
  const WorkloadKind* kind = FindWorkloadKind(DirName(label));
  if (kind == nullptr) return std::nullopt;
  const auto [entry, is_new] = uids_.try_emplace(kind->kind, Uids());
  std::optional<Uids>& uids = entry->second;
  const auto add = [&](const json& object) {
    const json& metadata = At(object, {"metadata"});
    (*uids)[{Text(At(metadata, {"namespace"})), Text(At(metadata, {"name"}))}] = Text(At(metadata, {"uid"}));
  };
  const ListQuery query{kind->api_version, kind->plural, only_namespace_, "", "", true};
  if (const absl::Status status = is_new ? api_.List(query, add) : absl::OkStatus(); !status.ok()) {
    Log(absl::StrCat("cannot list ", kind->plural, ", so the report of a deleted one can stay: ", status.message()));
    uids.reset();
  }
  if (!uids) return std::nullopt;
  const std::string name(BaseName(label));
  const auto uid = uids->find({in_namespace, name});
  if (uid == uids->end()) return json();
  return json{{"apiVersion", kind->api_version}, {"kind", kind->kind}, {"name", name}, {"uid", uid->second}};
}

std::optional<std::vector<LiveWorkloads::PlacedPod>> LiveWorkloads::FindPods(const std::string& in_namespace,
                                                                             string_view label) {
  if (std::exchange(namespace_of_pods_, in_namespace) != in_namespace) {
    PodsByWorkload& pods = pods_.emplace();
    const absl::Status status = api_.List({.in_namespace = in_namespace}, [&](const json& pod) {
      const std::string node = Text(At(pod, {"spec", "nodeName"}));
      const bool is_live =
          !node.empty() && !HasFinished(At(pod, {"status"})) && At(pod, {"metadata", "deletionTimestamp"}).is_null();
      for (const std::string& name : WorkloadNamesOf(pod)) pods[name].push_back({node, is_live});
    });
    if (!status.ok()) {
      Log(absl::StrCat("cannot list the pods in ", in_namespace, ", so its reports can stay: ", status.message()));
      pods_.reset();
    }
  }
  if (!pods_) return std::nullopt;
  return (*pods_)[std::string(BaseName(label))];
}

bool LiveWorkloads::IsGone(const std::string& in_namespace, string_view label) {
  if (const auto owner = FindOwner(in_namespace, label)) return owner->is_null();
  if (uids_.contains(DirName(label))) return false;
  const auto pods = FindPods(in_namespace, label);
  return pods && pods->empty();
}

}  // namespace cpulens
