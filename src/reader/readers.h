#pragma once

#include <absl/time/time.h>

#include <vector>

#include "model/process_facts.h"

namespace cpulens {

// Whoever reads containers' processes for the agent. No call blocks.
class Readers {
 public:
  struct Outcome {
    enum class Kind { kAnswered, kUnchanged, kTimeout, kCrashed, kNoReader };
    Kind kind = Kind::kUnchanged;
    ReadResult result;  // Only the key, unless it answered.
  };

  virtual ~Readers() = default;

  // Each submission gets one outcome. REQUIRES: the key has no submission without an outcome.
  virtual void Submit(ReadRequest request, bool urgent) = 0;
  virtual void Forget(uint64_t key) = 0;

  // Sends, receives, and enforces the deadline. Call it when a descriptor is readable or the timeout is over.
  virtual std::vector<Outcome> Pump() = 0;
  virtual std::vector<int> descriptors() const = 0;
  virtual absl::Duration timeout() const = 0;

  virtual bool lost() const = 0;              // For good.
  virtual bool has_stuck_reader() const = 0;  // One that was killed is still held by the kernel.
  virtual uint64_t replacements() const = 0;
};

}  // namespace cpulens
