#include "agent/stable_interval.h"

#include <algorithm>
#include <utility>

namespace cpulens {

StableInterval::StableInterval(absl::Time now, bool seen_created)
    : watching_since_(now), since_(now), written_at_(seen_created ? now : absl::InfinitePast()) {}

bool StableInterval::Extend(const Reading& reading) {
  // systemd writes a slice's limits again whenever a pod comes or goes. In so short a time that is no resize and back.
  constexpr absl::Duration kBrief = absl::Milliseconds(500);
  const Activity& activity = reading.activity;
  const bool long_unread = reading.time - std::max(since_, until_) > kBrief;
  const bool written = reading.changed || activity.written || (activity.written_above && long_unread);
  const bool was_empty = std::exchange(was_empty_, reading.empty);
  if (activity.watched && !written) {
    until_ = reading.events_until;
    began_empty_ = began_empty_ || reading.empty;
    return true;
  }
  since_ = reading.time;
  until_ = absl::InfinitePast();
  if (written) written_at_ = reading.time;
  // Events do come in order.
  began_empty_ = reading.empty || (was_empty && activity.watched && activity.entered_after_writes);
  return false;
}

bool StableInterval::BeginsBefore(const StartBounds& start) const {
  // A process that is much older than its cgroup can have been moved there with its count.
  constexpr absl::Duration kMaxJoin = absl::Milliseconds(500);
  return since_ <= start.after || (began_empty_ && start.forked >= watching_since_ - kMaxJoin);
}

}  // namespace cpulens
