// What "worst first" means. docs/guides/audit.md states it for people, and the dashboard repeats it in PromQL.
#pragma once

#include <compare>
#include <optional>

#include "model/snapshot.h"

namespace cpulens {

// Of one container, or of a workload's replicas together.
struct Harm {
  enum class Standing { kHealthy, kInfo, kUnreadable, kWarning };

  bool changes = false;  // By a what-if.
  Standing standing = Standing::kHealthy;
  double throttled_cpus = 0;  // Throttled time for each second.
  double idle_cpus = 0;       // Paid for, and kept idle by too small a count.
  double miscount = 0;        // How far the count is from the CPUs allowed, where there is a finding.

  double cpus() const { return throttled_cpus + idle_cpus; }
  void Add(const Harm& other);
};

Harm HarmOf(const ContainerReport& container, const std::optional<Load>& load);

// Greater is worse.
std::partial_ordering CompareHarm(const Harm& a, const Harm& b);

}  // namespace cpulens
