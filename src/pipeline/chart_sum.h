#pragma once

#include <map>

#include "model/window.h"

namespace cpulens {

// Joins the charts of any number of replicas into one of a few hundred points.
class ChartSum {
 public:
  void Add(const Chart& chart);
  Chart Finish() const;

 private:
  struct Mean {
    float sum = 0;
    float seconds = 0;  // 0 if no replica has the figure.
  };
  struct Cell {
    Mean usage, stalled;
    std::optional<float> limit, count;

    void Add(const Cell& other);
  };

  int64_t CellAt(absl::Time time) const { return (time - absl::UnixEpoch()) / width_; }
  absl::Time StartOf(int64_t cell) const { return absl::UnixEpoch() + cell * width_; }
  void Widen(Interval interval);

  absl::Duration width_ = kLongestStep / 256;  // It doubles as the chart grows.
  Interval whole_{absl::InfiniteFuture(), absl::InfinitePast()};
  std::map<int64_t, Cell> cells_;
};

}  // namespace cpulens
