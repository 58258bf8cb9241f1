#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <vector>

#include "diagnosis/snapshot.h"

namespace cpulens {

struct WhatIf {
  // The outer optional says whether it changes; the inner one is empty for "none".
  std::optional<std::optional<Millicpus>> request;
  std::optional<std::optional<Millicpus>> limit;
  std::optional<WeightFormula> formula;
};

// "request=2,limit=none,weight-formula=quadratic".
absl::StatusOr<WhatIf> ParseWhatIf(string_view text);

// The formula that this container's weight came from, where that can be told.
std::optional<WeightFormula> FormulaInUse(const ContainerFacts& facts);

// The container as it would be after a restart with the change. `node_formula` is used where its own is not known.
ContainerReport DiagnoseWhatIf(const ContainerFacts& facts, const WhatIf& change, WeightFormula node_formula);

// The kinds of finding that `a` has and `b` lacks, or has with another severity.
std::vector<Finding> FindingsOnlyIn(const ContainerReport& a, const ContainerReport& b);

}  // namespace cpulens
