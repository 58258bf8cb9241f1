#pragma once

#include <absl/time/time.h>

namespace cpulens {

// When a container may have the reader's time. It has one probe out at most, and waits after slow or failed ones.
class ProbePacing {
 public:
  void SetWanted(bool wanted) { wanted_ = wanted; }
  bool wanted() const { return wanted_ && !in_flight_; }
  bool in_flight() const { return in_flight_; }

  // Whether a wanted probe may go now, in which case it is in flight. One that may not is dropped.
  bool Launch(absl::Time now, bool reader_stuck);
  absl::Time launched_at() const { return launched_at_; }

  // Whether the limits changed while the last probe was out.
  void NoteLimitsMoved() { limits_moved_ = limits_moved_ || in_flight_; }
  bool limits_moved() const { return limits_moved_; }

  // The probe has an outcome, of whatever kind. `age` is the container's: a start is often slow to read.
  void Land(absl::Time now, absl::Duration took, absl::Duration age);

  // It hung or ended the reader; and a later one did not.
  void Penalise(absl::Time now);
  void Forgive() { penalty_ = absl::ZeroDuration(); }

 private:
  bool wanted_ = false;
  bool in_flight_ = false;
  bool limits_moved_ = false;
  bool was_slow_ = false;
  absl::Time launched_at_;
  absl::Time not_before_ = absl::InfinitePast();
  absl::Duration penalty_;
};

}  // namespace cpulens
