#pragma once

#include <optional>

#include "host/cpu_list.h"
#include "kube/derived_values.h"
#include "model/facts.h"
#include "model/node.h"

namespace cpulens {

// What a node's containers together show of its kubelet and container runtime.
class NodeModel {
 public:
  NodeModel() = default;
  explicit NodeModel(WeightFormula formula) : quadratic_lead_(formula == WeightFormula::kQuadratic ? 1 : 0) {}
  explicit NodeModel(const NodeTraits& traits);
  NodeTraits Traits() const;

  // Not for a pause container, which keeps every CPU.
  void Add(const ContainerFacts& facts);

  WeightFormula formula() const { return quadratic_lead_ > 0 ? WeightFormula::kQuadratic : WeightFormula::kLinear; }
  const CpuList& shared_cpus() const { return shared_cpus_; }  // Empty if no container shows them.
  bool gives_exclusive_cpus() const { return gives_exclusive_cpus_; }

 private:
  int quadratic_lead_ = 0;
  CpuList shared_cpus_;
  bool gives_exclusive_cpus_ = false;
};

// The formula that this container's weight came from, where that can be told.
std::optional<WeightFormula> FormulaInUse(const ContainerFacts& facts);

// From the static CPU manager.
bool HasExclusiveCpus(const ContainerFacts& facts);

}  // namespace cpulens
