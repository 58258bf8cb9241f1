#include "cluster/agents.h"

#include <absl/algorithm/container.h>

#include <set>

#include "host/status_macros.h"
#include "kube/object_fields.h"

namespace cpulens {
namespace {

std::vector<std::string> NamespaceFlagsOf(const json& container) {
  std::vector<std::string> flags;
  string_view previous;
  for (const json& argument : Items(At(container, {"args"}))) {
    const string_view word = RawText(argument);
    for (const string_view flag : {"--namespace-include", "--namespace-exclude"}) {
      if (previous == flag) flags.push_back(absl::StrCat(flag, "=", word));
      if (absl::StartsWith(word, absl::StrCat(flag, "="))) flags.emplace_back(word);
    }
    previous = word;
  }
  return flags;
}

AgentPod AgentOf(const json& pod) {
  AgentPod agent{Text(At(pod, {"metadata", "name"})), Text(At(pod, {"status", "phase"}))};
  const bool ready = absl::c_any_of(Items(At(pod, {"status", "conditions"})), [](const json& condition) {
    return At(condition, {"type"}) == "Ready" && IsTrue(At(condition, {"status"}));
  });
  const bool staying = At(pod, {"metadata", "deletionTimestamp"}).is_null();
  if (agent.phase == "Running") agent.rank = 1 + (ready ? 2 : 0) + (staying ? 1 : 0);
  for (const json& container : Items(At(pod, {"spec", "containers"}))) {
    if (At(container, {"name"}) == "kube-rbac-proxy") agent.behind_proxy = true;
    if (At(container, {"name"}) == "cpulens") agent.filters = NamespaceFlagsOf(container);
  }
  return agent;
}

}  // namespace

absl::StatusOr<FleetAgents> FindAgents(ClusterApi& api, const std::string& agent_namespace, const std::string& node) {
  FleetAgents fleet;
  std::set<std::string> namespaces;
  const ListQuery query{.in_namespace = agent_namespace,
                        .labels = "app.kubernetes.io/name=cpulens",
                        .fields = node.empty() ? "" : "spec.nodeName=" + node};
  const absl::Status status = api.List(query, [&](const json& pod) {
    const std::string its_node = Text(At(pod, {"spec", "nodeName"}));
    if (its_node.empty()) return;
    namespaces.insert(Text(At(pod, {"metadata", "namespace"})));
    fleet.nodes[its_node].push_back(AgentOf(pod));
  });
  if (!status.ok()) {
    const char* hint =
        "\nif you may list pods only in their namespace, name it with --agent-namespace; a team reads its "
        "reports with kubectl get cpureports";
    return Cannot("list the agents", status, absl::IsPermissionDenied(status) ? hint : "");
  }
  if (namespaces.empty()) {
    return absl::NotFoundError(absl::StrCat(
        "no cpulens agent", node.empty() ? "" : " on node " + node,
        agent_namespace.empty() ? "" : " in namespace " + agent_namespace,
        "; check that the DaemonSet is installed. One pod needs none: kubectl cpulens NAMESPACE/POD says how"));
  }
  if (namespaces.size() > 1) {
    return absl::FailedPreconditionError(absl::StrCat("pods are labelled as the agent in both ", *namespaces.begin(),
                                                      " and ", *namespaces.rbegin(),
                                                      "; choose with --agent-namespace"));
  }
  fleet.agent_namespace = *namespaces.begin();
  for (auto& [name, agents] : fleet.nodes)
    absl::c_stable_sort(agents, [](const AgentPod& a, const AgentPod& b) { return a.rank > b.rank; });
  return fleet;
}

absl::StatusOr<std::vector<std::string>> ListNodeNames(ClusterApi& api) {
  std::vector<std::string> names;
  RETURN_IF_ERROR(api.List({.plural = "nodes", .metadata_only = true}, [&](const json& node) {
    names.push_back(Text(At(node, {"metadata", "name"})));
  }));
  return names;
}

}  // namespace cpulens
