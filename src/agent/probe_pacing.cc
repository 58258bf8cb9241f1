#include "agent/probe_pacing.h"

#include <algorithm>
#include <utility>

#include "model/process_facts.h"

namespace cpulens {
namespace {

constexpr absl::Duration kFirstPenalty = absl::Seconds(15);
constexpr absl::Duration kMaxPenalty = absl::Minutes(10);

}  // namespace

bool ProbePacing::Launch(absl::Time now, bool reader_stuck) {
  if (!wanted()) return false;
  wanted_ = false;
  // While one reader still hangs, the container that hung it gets no second one.
  const bool may_have_hung_it = reader_stuck && penalty_ > absl::ZeroDuration();
  if (now < not_before_ || may_have_hung_it) return false;
  in_flight_ = true;
  limits_moved_ = false;
  launched_at_ = now;
  return true;
}

void ProbePacing::Land(absl::Time now, absl::Duration took, absl::Duration age) {
  constexpr int kRestPerWork = 50;  // A container whose probes stay slow gets 2% of the reader.
  in_flight_ = false;
  const bool slow = took >= absl::Milliseconds(kSlowReadMs);
  const bool slow_again = std::exchange(was_slow_, slow) && slow;
  if (slow_again && !wanted_ && age > absl::Seconds(10)) not_before_ = now + std::min(kRestPerWork * took, kMaxPenalty);
}

void ProbePacing::Penalise(absl::Time now) {
  penalty_ = std::clamp(2 * penalty_, kFirstPenalty, kMaxPenalty);
  not_before_ = now + penalty_;
}

}  // namespace cpulens
