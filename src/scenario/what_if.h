#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <vector>

#include "kube/cgroup_values.h"
#include "model/snapshot.h"

namespace cpulens {

struct WhatIf {
  // The outer optional says whether it changes; the inner one is empty for "none".
  std::optional<std::optional<Millicpus>> request;
  std::optional<std::optional<Millicpus>> limit;
  std::optional<WeightFormula> formula;
};

// "request=2,limit=none,weight-formula=quadratic". An error says how to write it.
absl::StatusOr<WhatIf> ParseWhatIf(string_view text);

// Finds the formula that most of a node's containers show.
class FormulaPoll {
 public:
  void Add(const ContainerFacts& facts);
  WeightFormula winner() const { return quadratic_lead_ > 0 ? WeightFormula::kQuadratic : WeightFormula::kLinear; }

 private:
  int quadratic_lead_ = 0;
};

// The container as it would be after a restart with the change. `node_formula` is used where its own is not known.
ContainerReport DiagnoseWhatIf(const ContainerFacts& facts, const WhatIf& change, WeightFormula node_formula);

}  // namespace cpulens
