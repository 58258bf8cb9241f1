#pragma once

#include <absl/time/time.h>

#include <algorithm>

#include "agent/evidence.h"

namespace cpulens {

// When to read a container again unprompted. exec and fork raise no event, so a young one is looked at often.
class LookSchedule {
 public:
  // Its youth begins, or begins anew. Until then it counts as old.
  void BeginYouth(absl::Time now) { young_since_ = now; }
  bool was_seen_young() const { return young_since_ != absl::InfinitePast(); }
  absl::Duration age(absl::Time now) const { return now - young_since_; }

  // `running`: its workload has been seen. `idle`: it has next to no work.
  void Plan(absl::Time now, const Evidence& evidence, bool running, bool idle = false);

  // Something is due since `since`, and no event will tell when it has come. Holds until the next Plan.
  void Await(absl::Time now, absl::Time since, absl::Duration least_wait) {
    next_ = std::min(next_, now + std::max((now - since) / 2, least_wait));
  }

  absl::Time next() const { return next_; }  // The infinite future once it is old.

 private:
  absl::Time young_since_ = absl::InfinitePast();
  absl::Time next_ = absl::InfiniteFuture();
};

}  // namespace cpulens
