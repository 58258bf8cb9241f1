#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <optional>
#include <string>
#include <vector>

#include "diagnosis/what_if.h"
#include "exporter/http_server.h"
#include "exporter/selection.h"
#include "kube/api_session.h"

namespace cpulens {

// As written; predict.cc reads them. Nothing means not given.
struct PredictFlags {
  std::string target;
  std::optional<std::string> cgroup, node_cpus, request, limit, weight_formula, shares, weight, quota_us, period_us,
      parent_quota_us, cgroupns, cpuset, affinity;
  std::vector<std::string> missing_controllers, missing_rows, env, args, build;
};

struct Flags {
  enum class Mode { kServe, kInspect, kList, kOnce, kPredict, kPrint };
  Mode mode = Mode::kServe;
  std::string text;  // What --help or --version prints.
  std::string target;
  bool json = false;

  std::string root = "/";
  std::string cgroup_root;
  std::string state_dir = "/run/cpulens";
  std::string node_name;
  ListenAddress listen;
  absl::Duration interval;
  absl::Duration read_timeout;
  size_t max_watches = 0;
  Selection selection;

  std::optional<ApiConfig> api;  // Its node name is still to be filled in.
  std::string kube_objects;
  std::optional<WhatIf> what_if;
  std::optional<Millicpus> slot_size;
  PredictFlags predict;
};

// `args` is without the program's name. Defaults come from the environment.
absl::StatusOr<Flags> ParseFlags(std::vector<std::string> args);

}  // namespace cpulens
