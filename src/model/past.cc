#include "model/past.h"

#include <algorithm>

namespace cpulens {

void Coverage::AddWatched(Interval interval) {
  std::erase_if(watched, [&](const Interval& other) {
    const bool touches = other.from <= interval.to + kLongestStep && interval.from <= other.to + kLongestStep;
    if (touches) interval = {std::min(interval.from, other.from), std::max(interval.to, other.to)};
    return touches;
  });
  watched.insert(std::ranges::upper_bound(watched, interval.from, {}, &Interval::from), interval);
}

void Coverage::DropBefore(absl::Time time) {
  std::erase_if(watched, [&](const Interval& interval) { return interval.to < time; });
  for (Interval& interval : watched) interval.from = std::max(interval.from, time);
  if (dropped_until < time) dropped_until.reset();
}

std::vector<Interval> Coverage::GapsUntil(absl::Time time) const {
  std::vector<Interval> gaps;
  for (size_t i = 0; i < watched.size(); ++i) {
    const Interval gap{watched[i].to, i + 1 < watched.size() ? watched[i + 1].from : time};
    if (gap.length() > kLongestStep) gaps.push_back(gap);
  }
  return gaps;
}

Coverage Coverage::Shifted(absl::Duration by) const {
  Coverage shifted = *this;
  for (Interval& interval : shifted.watched) interval = {interval.from + by, interval.to + by};
  return shifted;
}

}  // namespace cpulens
