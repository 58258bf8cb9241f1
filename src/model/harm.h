// What "worst first" means. docs/guides/audit.md states it for people.
#pragma once

#include <compare>
#include <optional>

#include "model/snapshot.h"

namespace cpulens {

// Of one container, or of a workload's replicas together.
struct Harm {
  enum class Standing { kHealthy, kInfo, kUnreadable, kWarning };

  bool changes = false;  // By a what-if, or since the baseline.
  Standing standing = Standing::kHealthy;
  double cpus = 0;            // Stalled, idle and spinning ones together.
  double idle_cpus = 0;       // Paid for, and kept idle by too small a count.
  double throttled_cpus = 0;  // Throttled time for each second. It grows with the node, so it ranks nothing.
  double miscount = 0;        // How far the count is from the CPUs allowed, where there is a finding.

  void Add(const Harm& other, double weight);  // The weight is of its CPUs.
};

Harm HarmOf(const ContainerReport& container, const std::optional<Load>& load);

// Greater is worse.
std::partial_ordering CompareHarm(const Harm& a, const Harm& b);

}  // namespace cpulens
