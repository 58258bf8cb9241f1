#include "agent/look_schedule.h"

#include <algorithm>

namespace cpulens {

void LookSchedule::Plan(absl::Time now, const Evidence& evidence, bool running, bool idle) {
  constexpr absl::Duration kYouth = absl::Minutes(2);
  constexpr absl::Duration kMaxWait = absl::Seconds(2);
  next_ = absl::InfiniteFuture();
  if (age(now) > kYouth) return;
  // The link that would show it to be a workload comes within moments.
  if (evidence.is_pause() && age(now) > absl::Seconds(1)) return;
  const bool has_runtime = evidence.process_facts && !evidence.process_facts->detected_runtimes.empty();
  absl::Duration wait = std::max(age(now) / (has_runtime || idle ? 1 : 2), absl::Milliseconds(20));
  if (!running) wait = std::min(wait, evidence.has_processes() ? absl::Milliseconds(100) : absl::Seconds(1));
  if (!has_runtime) wait = std::min(wait, kMaxWait);
  // On grids that nest, the looks at many young containers share their wake-ups.
  absl::Duration grid = 32 * kMaxWait;
  while (grid > wait) grid /= 2;
  next_ = absl::UnixEpoch() + absl::Floor(now + wait - absl::UnixEpoch(), grid);
}

}  // namespace cpulens
