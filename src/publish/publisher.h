// Brings the cluster's CpuReport objects in line with an audit.
#pragma once

#include <absl/status/status.h>

#include <functional>
#include <set>
#include <string>

#include "cluster/cluster_api.h"
#include "model/result.h"

namespace cpulens {

struct PublishOptions {
  std::string only_namespace;                      // Empty for all.
  std::function<bool(const std::string&)> covers;  // The reports of other namespaces stay as they are.
  std::set<std::string> without_agent;             // Of the missing nodes.
  absl::Time now;
};

// An error that names the cause if reports cannot be listed, so that no node is asked in vain.
absl::Status CheckReportKind(ClusterApi& api, const std::string& only_namespace);

// Each write stands alone, so a run can be ended at any time. One that fails costs no other, and makes the result an
// error.
absl::Status PublishReports(ClusterApi& api, Result result, const PublishOptions& options);

}  // namespace cpulens
