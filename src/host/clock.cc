#include "host/clock.h"

#include <absl/time/clock.h>
#include <poll.h>

#include <algorithm>
#include <ctime>

namespace cpulens {
namespace {

absl::Duration ReadClock(clockid_t clock) {
  timespec time{};
  ::clock_gettime(clock, &time);
  return absl::DurationFromTimespec(time);
}

}  // namespace

absl::Time SystemClock::Now() const { return absl::Now(); }
absl::Duration SystemClock::Steady() const { return ReadClock(CLOCK_MONOTONIC); }
absl::Time SystemClock::Booted() const { return absl::Now() - ReadClock(CLOCK_BOOTTIME); }

std::vector<int> SystemClock::WaitForInput(const std::vector<int>& descriptors, absl::Duration patience) {
  std::vector<pollfd> polled;
  polled.reserve(descriptors.size());
  for (const int fd : descriptors) polled.push_back({fd, POLLIN, 0});
  const timespec timeout = absl::ToTimespec(std::clamp(patience, absl::ZeroDuration(), absl::Hours(1)));
  ::ppoll(polled.data(), polled.size(), &timeout, nullptr);
  std::vector<int> readable;
  for (const pollfd& entry : polled) {
    if (entry.revents != 0) readable.push_back(entry.fd);
  }
  return readable;
}

}  // namespace cpulens
