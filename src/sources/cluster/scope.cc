#include "sources/cluster/scope.h"

#include <absl/algorithm/container.h>

#include "host/log.h"
#include "host/status_macros.h"
#include "kube/object_fields.h"
#include "model/workload_kinds.h"
#include "sources/target.h"

namespace cpulens {
namespace {

struct PlacedPods {
  std::vector<std::string> names;
  std::vector<std::string> nodes;
};

absl::Status CannotGet(string_view what, const absl::Status& cause) {
  return Cannot(absl::StrCat("get ", what), cause, absl::IsNotFound(cause) ? absl::StrCat("\n", kSinceHint) : "");
}

// A selector for at least the workload's pods. The recordings tell which of them are really its own.
absl::StatusOr<std::string> LabelsOfWorkload(ClusterApi& api, const ClusterScope& scope) {
  const auto* kind = absl::c_find_if(
      kWorkloadKinds, [&](const WorkloadKind& one) { return NamesKind(BaseName(DirName(scope.workload)), one.kind); });
  if (kind == kWorkloadKinds.end()) return "";
  const auto object = api.Get(ApiPath(kind->api_version, scope.pod_namespace, kind->plural, BaseName(scope.workload)));
  if (absl::IsPermissionDenied(object.status())) return "";
  if (!object.ok()) return CannotGet(scope.workload, object.status());
  if (string_view(kind->kind) == "CronJob") return "job-name";
  const json& selector = At(*object, {"spec", "selector"});
  const json& labels = string_view(kind->kind) == "ReplicationController" ? selector : At(selector, {"matchLabels"});
  std::vector<std::string> terms;
  for (const auto& [key, value] : labels.items()) terms.push_back(absl::StrCat(key, "=", RawText(value)));
  return absl::StrJoin(terms, ",");
}

// Nothing if any node may have one.
absl::StatusOr<std::optional<PlacedPods>> FindPods(ClusterApi& api, const ClusterScope& scope) {
  if (scope.selector.empty() && (scope.since || scope.pod_namespace.empty())) return std::nullopt;
  if (scope.since) Log("the labels of deleted pods are not known, so --selector leaves those out");
  ListQuery query{.in_namespace = scope.pod_namespace, .labels = scope.selector};
  if (query.labels.empty() && !scope.workload.empty()) {
    ASSIGN_OR_RETURN(query.labels, LabelsOfWorkload(api, scope));
  }
  PlacedPods pods;
  const absl::Status status = api.List(query, [&](const json& pod) {
    const json& metadata = At(pod, {"metadata"});
    std::string node = Text(At(pod, {"spec", "nodeName"}));
    if (node.empty() || (HasFinished(At(pod, {"status"})) && !scope.since)) return;
    pods.names.push_back(absl::StrCat(Text(At(metadata, {"namespace"})), "/", Text(At(metadata, {"name"}))));
    pods.nodes.push_back(std::move(node));
  });
  const std::string where = scope.pod_namespace.empty() ? "" : " in namespace " + scope.pod_namespace;
  if (absl::IsPermissionDenied(status) && scope.selector.empty()) {
    Log(absl::StrCat("you may not list pods", where, ", so every node is asked"));
    return std::nullopt;
  }
  if (!status.ok()) return Cannot("list the pods", status);
  if (!pods.names.empty()) return pods;
  return absl::NotFoundError(absl::StrCat("no pod is running", scope.workload.empty() ? "" : " for " + scope.workload,
                                          scope.selector.empty() ? "" : " with " + scope.selector, where, "\n",
                                          scope.since ? "" : kSinceHint));
}

// Empty for a pod that is deleted, and may have run on any.
absl::StatusOr<std::string> NodeOfPod(ClusterApi& api, const ClusterScope& scope) {
  const std::string name = absl::StrCat(scope.pod_namespace, "/", scope.pod);
  const auto pod = api.Get(ApiPath("v1", scope.pod_namespace, "pods", scope.pod));
  if (absl::IsNotFound(pod.status()) && scope.since) {
    Log(absl::StrCat("there is no pod ", name, " now, so every node is asked for it"));
    return "";
  }
  if (!pod.ok()) return CannotGet("pod " + name, pod.status());
  std::string node = Text(At(*pod, {"spec", "nodeName"}));
  if (node.empty()) return absl::NotFoundError(name + " is not on a node yet");
  return node;
}

}  // namespace

absl::StatusOr<NodesToAsk> ChooseNodes(ClusterApi& api, const ClusterScope& scope) {
  std::string only_node;
  std::optional<PlacedPods> pods;
  if (scope.pod.empty()) {
    ASSIGN_OR_RETURN(pods, FindPods(api, scope));
  } else {
    ASSIGN_OR_RETURN(only_node, NodeOfPod(api, scope));
  }
  // For an audit of a few nodes too it lists all agents, so that a lookalike shows on a node that has no real one.
  NodesToAsk chosen;
  ASSIGN_OR_RETURN(chosen.fleet, FindAgents(api, scope.agent_namespace, only_node));
  AgentsByNode& nodes = chosen.fleet.nodes;
  if (pods) {
    AgentsByNode theirs;
    for (const std::string& node : pods->nodes) theirs.try_emplace(node, nodes[node]);
    nodes = std::move(theirs);
    if (!scope.selector.empty()) chosen.pods = std::move(pods->names);
  } else if (only_node.empty()) {
    const auto names = ListNodeNames(api);
    if (!names.ok() && (scope.needs_every_node || !absl::IsPermissionDenied(names.status())))
      return Cannot("list the nodes", names.status());
    if (!names.ok()) Log("you may not list nodes, so a node that has no agent goes unnoticed");
    for (const std::string& name : names.value_or(std::vector<std::string>())) nodes.try_emplace(name);
  }
  return chosen;
}

}  // namespace cpulens
