// Runs a fix through what-if.
#pragma once

#include <optional>

#include "scenario/what_if.h"

namespace cpulens {

// What the edits change, as far as a model can follow them. `cpus` is the count that they set.
WhatIf ChangeOf(const Fix& fix, const Finding& finding, int cpus, const ContainerFacts& facts);

class Prover {
 public:
  // All must outlive it. REQUIRES: the limits are known.
  Prover(const ContainerFacts& facts, const ContainerReport& report, const NodeModel& node)
      : facts_(facts), report_(report), node_(node) {}

  // The container after the change, if that removes the finding and adds no warning.
  std::optional<ContainerReport> Prove(const Finding& finding, const WhatIf& change);

  // Whether the change also helps a new pod with these numbers: that gains no finding by it, and lacks this one.
  bool HoldsFor(const CpuResources& resources, const Finding& finding, WhatIf change) const;

 private:
  bool WasWarnedOf(const Finding& finding);

  const ContainerFacts& facts_;
  const ContainerReport& report_;
  const NodeModel& node_;
  std::optional<ContainerReport> restarted_;
};

struct ProvenUpgrade {
  Upgrade edit;
  RuntimeReport after;
};

// The first later release that reaches the finding's goal by itself, as do the rest of its line; or its own release,
// where building it anew will do.
// REQUIRES: the finding has a goal, and `runtime` is the one that it names.
std::optional<ProvenUpgrade> FindUpgrade(const Finding& finding, const RuntimeReport& runtime, Prover& prover);

}  // namespace cpulens
