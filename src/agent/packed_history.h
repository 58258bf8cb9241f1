#pragma once

#include <cstdint>
#include <vector>

#include "model/load_history.h"

namespace cpulens {

// A LoadHistory in a third of the memory. All but its latest steps are variable-length integers.
class PackedHistory {
 public:
  void Append(const LoadStep& step);
  void Merge(LoadHistory other);
  void DropBefore(absl::Time time);
  LoadHistory Since(absl::Time time = absl::InfinitePast()) const;

 private:
  std::vector<uint8_t> bytes_;
  Interval packed_{absl::UnixEpoch(), absl::UnixEpoch()};  // From what its first gap counts, to its last step's end.
  LoadHistory latest_;
};

}  // namespace cpulens
