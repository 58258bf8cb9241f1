#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "kube/objects.h"

namespace cpulens {

// What has changed in the API's objects.
struct ClusterUpdate {
  std::optional<Cluster> listed;  // Its pods replace all. One without `has_pods` says that they are too old to use.
  std::map<std::string, std::optional<Pod>> pods;      // By uid, and later than the list. Nothing: it is gone.
  std::map<std::string, std::optional<Owner>> owners;  // By OwnerKey.
  std::set<std::string> pods_of_owners;                // The uids of those that `owners` concerns.
  std::map<std::string, NodeObject> nodes;
  absl::Status left_out;
  std::optional<absl::Duration> read_at;
};

// A cluster's objects, with each pod by its uid and by the id of each of its containers.
class ClusterIndex {
 public:
  void Reset(std::shared_ptr<Cluster> cluster);

  // Returns the uids and ids whose manifests may differ now, or nothing if all may.
  std::optional<std::set<std::string>> Apply(ClusterUpdate update);

  const Pod* Find(string_view uid_or_id) const;
  const Cluster* cluster() const { return usable_ ? cluster_.get() : nullptr; }
  const Owners& owners() const { return cluster_->owners; }

 private:
  using Place = std::list<Pod>::iterator;

  void IndexAll();
  void Replace(const std::string& uid, std::optional<Pod> pod, std::set<std::string>& touched);

  std::shared_ptr<Cluster> cluster_ = std::make_shared<Cluster>();
  bool usable_ = false;
  std::map<string_view, Place> places_;
};

}  // namespace cpulens
