#pragma once

#include <absl/time/time.h>

#include <vector>

namespace cpulens {

// The passing of time, for code that is to be tested with time under the test's control.
class Clock {
 public:
  virtual ~Clock() = default;

  virtual absl::Time Now() const = 0;
  virtual absl::Duration Steady() const = 0;  // Since boot, for timers: a step of the wall clock does not move it.
  absl::Time Booted() const;

  // Waits until a descriptor is readable or the time is over, and returns the readable ones. Negative ones are skipped.
  virtual std::vector<int> WaitForInput(const std::vector<int>& descriptors, absl::Duration timeout) = 0;
};

class SystemClock final : public Clock {
 public:
  absl::Time Now() const override;
  absl::Duration Steady() const override;
  std::vector<int> WaitForInput(const std::vector<int>& descriptors, absl::Duration timeout) override;
};

}  // namespace cpulens
