#pragma once

#include <absl/time/time.h>

#include <optional>

namespace cpulens {

// Decides when the pods are listed next. `jitter` is a random number from 0 to 1.
class Pacer {
 public:
  static constexpr absl::Duration kSettle = absl::Seconds(2);  // Lets the changes of one rollout share a list.
  static constexpr int kBurst = 3;
  static constexpr absl::Duration kSustainedGap = absl::Seconds(30);
  static constexpr absl::Duration kFirstBackoff = absl::Seconds(2);

  explicit Pacer(absl::Duration refresh) : refresh_(refresh) {}

  void NoteChange(absl::Time now);
  void NoteStart(absl::Time now);
  void NoteSuccess(absl::Time now, double jitter);
  void NoteFailure(absl::Time now, absl::Duration retry_after, double jitter);
  absl::Time next() const;

 private:
  const absl::Duration refresh_;
  absl::Time timer_ = absl::InfinitePast();
  absl::Time debt_until_ = absl::InfinitePast();
  std::optional<absl::Time> changed_;
  absl::Duration backoff_;
};

}  // namespace cpulens
