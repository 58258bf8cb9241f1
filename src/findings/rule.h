// What a kind of finding is made of, and what it is told. Each kind is one file of this folder.
#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "findings/pool_evidence.h"
#include "model/phrases.h"
#include "model/snapshot.h"
#include "runtimes/kinds.h"

namespace cpulens {

struct ContainerCase {
  const ContainerFacts& facts;
  const ContainerReport& container;  // With the findings of the earlier stages and rules.
  const PoolEvidence& pools;
};

struct RuntimeCase : ContainerCase {
  const RuntimeReport& runtime;
  const RuntimeKind& kind;
  const Settings& settings;

  // Nothing if it is unknown, and for the moment that the runtime needs to follow new limits.
  std::optional<int> cpus() const { return runtime.origin == Origin::kCatchingUp ? std::nullopt : runtime.cpus(); }
  std::optional<Quota> quota() const { return runtime.limits.EffectiveQuota(); }
  int requested_cpus() const { return std::max(1, WholeCpus(container.request.value_or(0))); }
  double usable_cpus() const;  // Its request or quota, as far as its cpuset allows.

  // The count is at most half of the usable CPUs, and that is not this runtime's way to stay idle.
  bool CountsTooFew() const;

  FixGoal GoalOfRequest() const { return {.cpus = requested_cpus(), .follows = FromResources::Amount::kRequest}; }
  FixGoal GoalOfAll() const;
  FixGoal GoalOfUsable() const;

  std::string Counts() const;       // "JVM 11.0.15 counts 36 CPUs".
  std::string WithRequest() const;  // " with a request of 1". Empty if that is not known.

  // Makes the finding a warning if a count of `sized_by` has sized a pool, and adds the evidence to its words.
  void WarnIfItSizedAPool(int sized_by, Finding& finding) const;
};

inline constexpr const char* kNoPool = "Nothing shows that a pool was sized by it.";

// A rule gives one of the four functions, which are called in this order. The caller fills in the finding's kind and
// runtime.
struct FindingRule {
  FindingKind kind;
  std::optional<Finding> (*of_spec)(const ContainerCase&) = nullptr;
  std::optional<Finding> (*of_runtime)(const RuntimeCase&) = nullptr;
  std::optional<Finding> (*of_container)(const ContainerCase&) = nullptr;
  std::optional<Finding> (*of_node)(const NodeAccount&) = nullptr;
};

}  // namespace cpulens
