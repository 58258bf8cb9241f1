#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "cgroup/container.h"
#include "kube/log_links.h"
#include "kube/objects.h"
#include "model/facts.h"

namespace cpulens {

// The API's pods, as a cgroup can find them.
class PodIndex {
 public:
  explicit PodIndex(std::shared_ptr<const Cluster> cluster = nullptr);

  const Pod* Find(const ContainerCgroup& cgroup) const;
  const Cluster* cluster() const { return cluster_.get(); }

 private:
  std::shared_ptr<const Cluster> cluster_;
  std::map<string_view, const Pod*> by_uid_or_container_id_;
};

struct Naming {
  Identity identity;
  bool certain = false;  // Found by its id.
};

// `probe` is null before the first. `is_only_workload` says whether its pod has no other but a pause container.
Naming NameContainer(const ContainerCgroup& cgroup, const LogLinks& links, const Pod* pod,
                     const ProcessFacts* process_facts, const std::function<bool()>& is_only_workload);

}  // namespace cpulens
