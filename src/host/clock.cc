#include "host/clock.h"

#include <absl/time/clock.h>
#include <poll.h>

#include <algorithm>
#include <ctime>

namespace cpulens {

absl::Time Clock::Booted() const {
  // Being held up between the two clocks would look like a step of one.
  while (true) {
    const absl::Duration before = Steady();
    const absl::Time now = Now();
    if (Steady() - before < absl::Milliseconds(10)) return now - before;
  }
}

absl::Time SystemClock::Now() const { return absl::Now(); }

// The clock of a process's start time, and of the readers' bounds on a start.
absl::Duration SystemClock::Steady() const {
  timespec time{};
  ::clock_gettime(CLOCK_BOOTTIME, &time);
  return absl::DurationFromTimespec(time);
}

std::vector<int> SystemClock::WaitForInput(const std::vector<int>& descriptors, absl::Duration timeout) {
  std::vector<pollfd> polled;
  polled.reserve(descriptors.size());
  for (const int fd : descriptors) polled.push_back({fd, POLLIN, 0});
  const timespec wait = absl::ToTimespec(std::clamp(timeout, absl::ZeroDuration(), absl::Hours(1)));
  ::ppoll(polled.data(), polled.size(), &wait, nullptr);
  std::vector<int> readable;
  for (const pollfd& entry : polled) {
    if (entry.revents != 0) readable.push_back(entry.fd);
  }
  return readable;
}

}  // namespace cpulens
