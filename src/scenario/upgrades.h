#pragma once

#include <optional>

#include "scenario/proof.h"

namespace cpulens {

struct ProvenUpgrade {
  Upgrade edit;
  RuntimeReport after;
};

// The first later release that reaches the finding's goal by itself, as do the rest of its line; or its own release,
// where building it anew will do.
// REQUIRES: the finding has a goal, and `runtime` is the one that it names.
std::optional<ProvenUpgrade> FindUpgrade(const Finding& finding, const RuntimeReport& runtime, Prover& prover);

}  // namespace cpulens
