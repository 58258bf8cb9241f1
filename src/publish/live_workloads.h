// What the API server knows of a workload, where the recordings do not tell.
#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "cluster/cluster_api.h"

namespace cpulens {

// It lists a kind once, and the pods of a namespace once for questions that follow each other. A failure is logged.
// `label` is such as "Deployment/search".
class LiveWorkloads {
 public:
  LiveWorkloads(ClusterApi& api, std::string only_namespace) : api_(api), only_namespace_(std::move(only_namespace)) {}

  // An owner reference. Null if there is no such object, and nothing for a custom kind, a bare pod or a failure.
  std::optional<nlohmann::json> FindOwner(const std::string& in_namespace, string_view label);

  // Of a kind without an owner reference, by whether it has a pod. False if that cannot be told.
  bool IsGone(const std::string& in_namespace, string_view label);

  struct PlacedPod {
    std::string node;
    bool is_live = false;  // It is on its node, and has neither finished nor been deleted.
  };

  // Nothing if they cannot be listed.
  std::optional<std::vector<PlacedPod>> FindPods(const std::string& in_namespace, string_view label);

 private:
  using Uids = std::map<std::pair<std::string, std::string>, std::string>;  // By namespace and name.
  using PodsByWorkload = std::map<std::string, std::vector<PlacedPod>>;     // By each name that theirs may have.

  ClusterApi& api_;
  const std::string only_namespace_;
  std::map<string_view, std::optional<Uids>> uids_;  // By kind.
  std::string namespace_of_pods_;
  std::optional<PodsByWorkload> pods_;
};

}  // namespace cpulens
