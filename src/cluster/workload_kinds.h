// The kinds of workload that every cluster has.
#pragma once

#include <array>
#include <string>

#include "host/text.h"

namespace cpulens {

struct WorkloadKind {
  const char* kind;
  const char* plural;
  const char* api;

  std::string ApiVersion() const { return std::string(absl::StripPrefix(absl::StripPrefix(api, "/api/"), "/apis/")); }
};

inline constexpr std::array kWorkloadKinds = {
    WorkloadKind{"Deployment", "deployments", "/apis/apps/v1"},
    WorkloadKind{"StatefulSet", "statefulsets", "/apis/apps/v1"},
    WorkloadKind{"DaemonSet", "daemonsets", "/apis/apps/v1"},
    WorkloadKind{"ReplicaSet", "replicasets", "/apis/apps/v1"},
    WorkloadKind{"ReplicationController", "replicationcontrollers", "/api/v1"},
    WorkloadKind{"Job", "jobs", "/apis/batch/v1"},
    WorkloadKind{"CronJob", "cronjobs", "/apis/batch/v1"}};

}  // namespace cpulens
