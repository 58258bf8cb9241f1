#pragma once

#include <absl/time/time.h>

#include <vector>

namespace cpulens {

// Waits until a descriptor is readable or the time is over, and returns the readable ones. Negative ones are skipped.
std::vector<int> WaitForInput(const std::vector<int>& descriptors, absl::Duration patience);

}  // namespace cpulens
