#include "model/history.h"

namespace cpulens {

std::optional<size_t> MomentDuring(const std::vector<Moment>& timeline, uint64_t dropped, Interval interval) {
  if (timeline.empty()) return std::nullopt;
  size_t index = timeline.size() - 1;
  while (index > 0 && timeline[index].time > interval.from + interval.length() / 2) --index;
  const bool may_be_dropped = index == 0 && dropped > 0 && timeline.size() > 1;
  if (may_be_dropped && timeline[0].limits.EffectiveQuota() != timeline[1].limits.EffectiveQuota()) return std::nullopt;
  return index;
}

}  // namespace cpulens
