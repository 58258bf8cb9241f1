// The kinds of workload that every cluster has.
#pragma once

#include <absl/algorithm/container.h>

#include <array>

#include "host/text.h"

namespace cpulens {

struct WorkloadKind {
  const char* kind;
  const char* api_version;
  const char* plural;
  const char* short_name;  // As kubectl takes it; null if it has none.
};

inline constexpr std::array kWorkloadKinds = {
    WorkloadKind{"Deployment", "apps/v1", "deployments", "deploy"},
    WorkloadKind{"StatefulSet", "apps/v1", "statefulsets", "sts"},
    WorkloadKind{"DaemonSet", "apps/v1", "daemonsets", "ds"},
    WorkloadKind{"ReplicaSet", "apps/v1", "replicasets", "rs"},
    WorkloadKind{"ReplicationController", "v1", "replicationcontrollers", "rc"},
    WorkloadKind{"Job", "batch/v1", "jobs", nullptr},
    WorkloadKind{"CronJob", "batch/v1", "cronjobs", "cj"}};

// Null for any other.
inline const WorkloadKind* FindWorkloadKind(string_view kind) {
  const auto* found = absl::c_find_if(kWorkloadKinds, [&](const WorkloadKind& one) { return kind == one.kind; });
  return found == kWorkloadKinds.end() ? nullptr : found;
}

}  // namespace cpulens
