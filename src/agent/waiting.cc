#include "agent/waiting.h"

#include <poll.h>

#include <algorithm>

namespace cpulens {

std::vector<int> WaitForInput(const std::vector<int>& descriptors, absl::Duration patience) {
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
