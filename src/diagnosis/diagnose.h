#pragma once

#include "model/manifest.h"
#include "model/runtime.h"
#include "model/snapshot.h"

namespace cpulens {

// A finding with a goal has no fix yet: the agent exports none, and scenario/fixes.cc proves one for the reports.
ContainerReport Diagnose(const ContainerFacts& facts);

// Joins the rule's answers for the start and for now with what was observed. `start` may be null.
RuntimeReport EvaluateRuntime(const RuntimeFacts& facts, const RuntimeStart* start,
                              const std::vector<Moment>& timeline);

// The runtime as its container's next start would configure it: what the downward API and KubeRay take from the spec
// follows the spec. `resized` says that the spec may no longer be the one that it started with.
Runtime AtNextStart(Runtime runtime, const Manifest& manifest, bool resized);

}  // namespace cpulens
