// A container and its node as the flags of --predict describe them.
#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <vector>

#include "runtimes/images.h"
#include "scenario/description.h"
#include "sources/source.h"

namespace cpulens {

// Nothing means not given. Where there are two optionals, the inner one is empty for "none".
struct PredictFlags {
  Runtime runtime;                  // Without a name for --check, which takes only the node's flags.
  std::optional<KnownImage> image;  // If the runtime is named by one.
  std::optional<CgroupVersion> cgroup;
  std::optional<int> node_cpus, shares, weight;
  std::optional<std::optional<Millicpus>> request, limit;
  std::optional<WeightFormula> weight_formula;
  std::optional<int64_t> quota_us, period_us, parent_quota_us;
  std::optional<CgroupNamespace> cgroupns;
  std::optional<CpuList> cpuset, affinity;
  bool host_sys = false;
  std::vector<Controller> missing_controllers, missing_rows, v1_controllers;
  std::vector<std::string> env, args, build;
};

// Fills in what the flags leave open, and lists that among the assumptions. Refuses flags that contradict each other.
absl::StatusOr<Description> DescribeByFlags(const PredictFlags& flags, std::vector<std::string>& assumptions);

// The source of --predict.
absl::StatusOr<SourceSummary> ReadFlags(const PredictFlags& flags, FactSink& sink);

}  // namespace cpulens
