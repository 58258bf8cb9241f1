#pragma once

#include <optional>

#include "kube/workloads.h"
#include "scenario/change.h"
#include "scenario/forecast.h"
#include "scenario/seen_images.h"

namespace cpulens {

struct CheckOptions {
  Description node;              // Its runtime and spec are not used.
  bool namespace_given = false;  // Else a privileged container has the node's cgroup namespace.
  std::optional<WhatIf> change;
  SeenImages seen;
};

// Judges each container as it would run on that node.
Review Check(const WrittenFiles& files, const CheckOptions& options);

}  // namespace cpulens
