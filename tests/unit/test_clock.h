#pragma once

#include <algorithm>

#include "host/clock.h"

namespace cpulens::test {

inline absl::Time At(double seconds) { return absl::FromUnixSeconds(1767607200) + absl::Seconds(seconds); }

// Begins at At(0), an hour after the boot. Time passes only in a wait that no input ends, or when the test says so.
class TestClock : public Clock {
 public:
  absl::Time Now() const override { return booted_ + uptime_; }
  absl::Duration Steady() const override { return uptime_; }

  std::vector<int> WaitForInput(const std::vector<int>& descriptors, absl::Duration timeout) override {
    std::vector<int> readable = SystemClock().WaitForInput(descriptors, absl::ZeroDuration());
    if (readable.empty()) Pass(std::max(timeout, absl::ZeroDuration()));
    return readable;
  }

  void Pass(absl::Duration time) { uptime_ += time; }
  void StepWallClock(absl::Duration by) { booted_ += by; }

 private:
  absl::Duration uptime_ = absl::Hours(1);
  absl::Time booted_ = At(0) - uptime_;
};

}  // namespace cpulens::test
