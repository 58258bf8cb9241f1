#pragma once

#include <array>
#include <optional>

#include "agent/packed_history.h"
#include "model/load.h"

namespace cpulens {

// Turns one container's counters into the steps of its history.
class StepMeter {
 public:
  // The counters at one time, each at the place of the rate that it gives.
  struct Totals {
    absl::Time time;
    std::array<std::optional<double>, LoadStep::kRates> values;
  };
  static Totals TotalsOf(absl::Time time, const LoadSample& reading);
  // With the container's own counters, which have been read since.
  static Totals TotalsOf(absl::Time time, const LoadSample& reading, const Counters& own);

  bool has_begun() const { return begin_.has_value(); }
  void BeginStep(const Totals& totals) { begin_ = totals; }
  void EndStep(const Totals& totals);  // The next one begins there.

  void Merge(LoadHistory other) { history_.Merge(std::move(other)); }
  const PackedHistory& history() const { return history_; }

 private:
  std::optional<Totals> begin_;
  PackedHistory history_;
};

}  // namespace cpulens
