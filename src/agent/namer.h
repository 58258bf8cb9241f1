#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "agent/container_table.h"
#include "agent/node.h"
#include "kube/cluster_index.h"
#include "kube/log_links.h"

namespace cpulens {

// Gives each container its name, pod and manifest, from the kubelet's log links, the API and what its processes show.
class Namer {
 public:
  // An empty `node_name` is taken from the API's objects, or else from the hostname.
  Namer(const std::string& node_name, Node& node, ContainerTable& containers, absl::Time booted);

  void Add(WatchedContainer& container);
  void Name(WatchedContainer& container);
  void NameAfterProcessRead(WatchedContainer& container);
  void Remove(const WatchedContainer& container);

  void SetCluster(std::shared_ptr<Cluster> cluster);
  void UpdateCluster(ClusterUpdate update);
  Manifest ManifestOfEnded(const std::string& pod_uid, const std::string& container) const;

  // The first three read log links, and the last renames the containers that their changes concern.
  bool WatchLinks();  // Returns whether the watch is new, so that events may have been missed.
  void ListLinks();
  void HandleEvent(const Watcher::Event& event);
  void NameAfterLinks();

  // A container outside any pod goes by the pod's container that started it, if one did.
  void NameAllByStarters();

  // The earliest start or resize of a pod's container that is later than the API's objects, by Clock::Steady.
  absl::Duration FirstUnreportedChange() const;

  const Cluster* cluster() const { return objects_.cluster(); }
  const Owners& owners() const { return objects_.owners(); }
  const std::string& node_name() const { return node_name_; }

 private:
  const Pod* FindPod(const ContainerCgroup& cgroup) const;
  absl::Duration QuotaSince(const WatchedContainer& container) const;
  void NameAll();
  void FindStarter(const WatchedContainer& container);
  bool NameByStarter(WatchedContainer& container);  // Returns whether it has one.

  Node& node_;
  ContainerTable& containers_;
  const absl::Time booted_;
  const bool node_name_given_;
  std::string node_name_;

  ClusterIndex objects_;
  std::set<std::pair<size_t, uint64_t>> by_pod_;  // Containers' keys, by the hashes of their ids and pods' uids.
  std::set<uint64_t> unreported_;                 // Those whose quota is newer than the objects.

  LogLinks links_;
  std::optional<int> links_watch_;
  bool links_changed_ = false;
  std::vector<std::string> linked_ids_;  // Of the links that are new. Each can be a prefix.

  // The numbers are containers' keys. Without the first two sets, each new link would cost a pass over all containers.
  // They save 47% of the agent's CPU time while pods come and go among 2,500, though little among 250.
  std::set<uint64_t> unnamed_;                              // Those that any new link can concern.
  std::set<std::pair<std::string, uint64_t>> pauses_;       // By id, since only a link with that id concerns them.
  std::map<uint64_t, std::optional<uint64_t>> starter_of_;  // For those outside pods whose ancestors are known.
  std::set<uint64_t> starters_;
};

}  // namespace cpulens
