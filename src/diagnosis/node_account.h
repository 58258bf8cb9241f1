#pragma once

#include <optional>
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
  // Of every container in a pod that runs a workload.
  std::vector<std::pair<Qos, const Limits*>> containers;
  bool all_containers = true;  // False if some are outside --cgroup-root or unreadable.
  std::optional<Millicpus> slot_size;
};

NodeReport AccountForNode(const NodeFacts& facts);

}  // namespace cpulens
