#pragma once

#include "kube/workloads.h"
#include "scenario/description.h"
#include "sources/manifests/seen_images.h"
#include "sources/source.h"

namespace cpulens {

struct CheckOptions {
  Description node;              // Its runtime and spec are not used.
  bool namespace_given = false;  // Else a privileged container has the node's cgroup namespace.
  SeenImages seen;
};

// The container as it would run on that node. The result refers to `container`.
DescribedContainer DescribeWritten(const WrittenContainer& container, const CheckOptions& options);

}  // namespace cpulens
