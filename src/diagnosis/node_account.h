#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "kube/objects.h"
#include "model/snapshot.h"

namespace cpulens {

struct NodeFacts {
  std::string name;
  CgroupVersion cgroup = CgroupVersion::kV2;
  int online_cpus = 0;
  KubeletShares shares;
  const Cluster* cluster = nullptr;  // Null without the API.
  struct Container {
    Qos qos = Qos::kBestEffort;
    string_view pod_uid;
    const Limits* limits = nullptr;
  };
  std::vector<Container> containers;   // Every one in a pod that runs a workload.
  std::set<string_view> running_pods;  // Their uids. Needed only with a cluster from files.
  bool all_containers = true;          // False if some are outside --cgroup-root or unreadable.
};

NodeAccount AccountForNode(const NodeFacts& facts);
NodeReport DiagnoseNode(const NodeAccount& account, std::optional<Millicpus> slot_size = std::nullopt);

}  // namespace cpulens
