#include "agent/steadiness.h"

#include <algorithm>
#include <utility>

namespace cpulens {

Steadiness::Steadiness(absl::Time now, bool from_birth)
    : watching_since_(now), since_(now), disturbed_at_(from_birth ? now : absl::InfinitePast()) {}

bool Steadiness::Note(const Reading& reading) {
  // systemd writes a slice's limits again whenever a pod comes or goes. In so short a time that is no resize and back.
  constexpr absl::Duration kBrief = absl::Milliseconds(500);
  const Activity& activity = reading.activity;
  const bool long_unread = reading.time - std::max(since_, until_) > kBrief;
  const bool disturbed = reading.changed || activity.written || (activity.written_above && long_unread);
  const bool was_vacant = std::exchange(was_vacant_, reading.vacant);
  if (activity.watched && !disturbed) {
    until_ = reading.heard_until;
    began_vacant_ = began_vacant_ || reading.vacant;
    return true;
  }
  since_ = reading.time;
  until_ = absl::InfinitePast();
  if (disturbed) disturbed_at_ = reading.time;
  // Events do come in order.
  began_vacant_ = reading.vacant || (was_vacant && activity.watched && activity.entered_after_writes);
  return false;
}

bool Steadiness::Precedes(const StartBounds& start) const {
  // A process that is much older than its cgroup can have been moved there with its count.
  constexpr absl::Duration kMaxJoin = absl::Milliseconds(500);
  return since_ <= start.after || (began_vacant_ && start.forked >= watching_since_ - kMaxJoin);
}

}  // namespace cpulens
