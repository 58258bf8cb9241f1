#include "kube/pacer.h"

#include <algorithm>

namespace cpulens {

void Pacer::NoteChange(absl::Duration now) {
  if (!changed_) changed_ = now;
}

void Pacer::NoteStart(absl::Duration now) {
  if (changed_ && backoff_ == absl::ZeroDuration()) {
    debt_until_ = std::min(std::max(debt_until_, now) + kSustainedGap, now + kBurst * kSustainedGap);
  }
  changed_.reset();
}

void Pacer::NoteSuccess(absl::Duration now, double jitter) {
  backoff_ = absl::ZeroDuration();
  timer_ = now + refresh_ * (1 + (kLongestRefresh - 1) * (2 * jitter - 1));
}

void Pacer::NoteFailure(absl::Duration now, absl::Duration retry_after, double jitter) {
  backoff_ = std::min(std::max(backoff_ * 2, kFirstBackoff), refresh_);
  timer_ = now + std::max(backoff_, retry_after) * (1 + 0.5 * jitter);
}

absl::Duration Pacer::next() const {
  // While the server is failing, changes on the node do not hurry the next try.
  if (!changed_ || backoff_ > absl::ZeroDuration()) return timer_;
  return std::min(timer_, std::max(*changed_ + kSettle, debt_until_ - (kBurst - 1) * kSustainedGap));
}

}  // namespace cpulens
