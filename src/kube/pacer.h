#pragma once

#include <absl/time/time.h>

#include <optional>

namespace cpulens {

// Decides when a request is made next. Times are by Clock::Steady. `jitter` is a random number from 0 to 1.
class Pacer {
 public:
  static constexpr absl::Duration kSettle = absl::Seconds(2);  // Lets the changes of one rollout share a list.
  static constexpr int kBurst = 3;
  static constexpr absl::Duration kSustainedGap = absl::Seconds(30);
  static constexpr absl::Duration kFirstBackoff = absl::Seconds(2);
  static constexpr absl::Duration kMaxFirstWait = absl::Seconds(2);  // Parts the agents that start together.
  static constexpr double kLongestRefresh = 1.2;                     // As a multiple of the period.

  explicit Pacer(absl::Duration refresh, absl::Duration first = -absl::InfiniteDuration())
      : refresh_(refresh), timer_(first) {}

  void NoteChange(absl::Duration now);
  void DropChange() { changed_.reset(); }
  void NoteStart(absl::Duration now);
  void NoteSuccess(absl::Duration now, double jitter);
  void NoteFailure(absl::Duration now, absl::Duration retry_after, double jitter);
  absl::Duration next() const;

 private:
  absl::Duration refresh_;
  absl::Duration timer_;
  absl::Duration debt_until_ = -absl::InfiniteDuration();
  std::optional<absl::Duration> changed_;
  absl::Duration backoff_;
};

}  // namespace cpulens
