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

// Judges the container as it would run on that node, or says why that cannot be told.
void CheckContainer(const WrittenContainer& container, const CheckOptions& options, Review& review);

}  // namespace cpulens
