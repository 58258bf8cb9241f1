#include "pipeline/chart_sum.h"

#include <algorithm>

namespace cpulens {

void ChartSum::Cell::Add(const Cell& other) {
  for (const auto mean : {&Cell::usage, &Cell::stalled}) {
    (this->*mean).sum += (other.*mean).sum;
    (this->*mean).seconds += (other.*mean).seconds;
  }
  limit = std::max(limit, other.limit);
  count = std::max(count, other.count);
}

void ChartSum::Widen(Interval interval) {
  constexpr int kMaxCells = 300;
  whole_ = {std::min(whole_.from, interval.from), std::max(whole_.to, interval.to)};
  // A node whose clock is far off must not cost the others their detail.
  while (std::min(whole_.length(), kRetention) > kMaxCells * width_) {
    width_ *= 2;
    for (const auto& [index, cell] : std::exchange(cells_, {})) cells_[index / 2].Add(cell);
  }
}

void ChartSum::Add(const Chart& chart) {
  if (chart.empty()) return;
  Widen({chart.front().interval.from, chart.back().interval.to});
  auto place = cells_.begin();
  for (const ChartPoint& point : chart) {
    const auto [from, to] = point.interval;
    for (int64_t index = CellAt(from); StartOf(index) < to; ++index) {
      const double seconds = absl::ToDoubleSeconds(std::min(to, StartOf(index + 1)) - std::max(from, StartOf(index)));
      const auto mean = [&](std::optional<double> value) {
        return value ? Mean{static_cast<float>(*value * seconds), static_cast<float>(seconds)} : Mean();
      };
      place = cells_.try_emplace(place, index);
      place++->second.Add({mean(point.usage_cpus), mean(point.stalled_ratio), point.limit_cpus, point.count});
    }
  }
}

Chart ChartSum::Finish() const {
  const auto value = [](const Mean& mean) {
    return mean.seconds > 0 ? std::optional<double>(mean.sum / mean.seconds) : std::nullopt;
  };
  Chart chart;
  chart.reserve(cells_.size());
  for (const auto& [index, cell] : cells_) {
    chart.push_back({{std::max(whole_.from, StartOf(index)), std::min(whole_.to, StartOf(index + 1))},
                     value(cell.usage),
                     value(cell.stalled),
                     cell.limit,
                     cell.count});
  }
  return chart;
}

}  // namespace cpulens
