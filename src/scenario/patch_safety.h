// A fix is proven on one container, but its patch changes a template, and is applied by tools with ways of their own.
#pragma once

#include "scenario/placing.h"
#include "scenario/proof.h"

namespace cpulens {

bool WasResizedDown(const ContainerReport& container);

// It may have been given more CPUs for its start. It would be given them again, and the downward API would tell it so.
bool MayBeBoosted(const ContainerReport& container);

// Adds what a person has to know before they apply the finding's fix, and leaves it to them where no patch can be made
// or one would do harm.
void GuardPatch(const ContainerFacts& facts, const Site& site, const Prover& prover, Finding& finding);

}  // namespace cpulens
