#include "agent/look_schedule.h"

#include <algorithm>
#include <bit>

namespace cpulens {

void LookSchedule::Plan(absl::Time now, const Evidence& evidence, bool running) {
  constexpr absl::Duration kYouth = absl::Minutes(2);
  next_ = absl::InfiniteFuture();
  if (age(now) > kYouth) return;
  // The link that would show it to be a workload comes within moments.
  if (evidence.is_pause() && age(now) > absl::Seconds(1)) return;
  absl::Duration wait = std::max(age(now) / 4, absl::Milliseconds(20));
  if (!running) wait = std::min(wait, evidence.has_processes() ? absl::Milliseconds(100) : absl::Seconds(1));
  if (!evidence.probe || evidence.probe->sightings.empty()) wait = std::min(wait, absl::Seconds(2));
  // On a common grid, the looks at many young containers share their wake-ups.
  const auto grid = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(absl::ToInt64Milliseconds(wait))));
  next_ = absl::FromUnixMillis(absl::ToUnixMillis(now + wait) / grid * grid);
}

}  // namespace cpulens
