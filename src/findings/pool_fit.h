// Whether a pool's size follows a count of CPUs, and whether that can be chance. docs/reference/findings.md has the
// rules.
#pragma once

#include <optional>
#include <string>

#include "model/pool.h"
#include "runtimes/kind.h"

namespace cpulens {

// A count that a pool may have been sized by.
struct ReferenceCount {
  enum class Source { kOwnCount, kOtherCall, kNode, kCores };
  int cpus = 0;
  Source source = Source::kOwnCount;
  std::string words;  // "the node's 20 cores".
};

struct PoolFit {
  const Pool* pool = nullptr;
  ReferenceCount reference;
  bool convincing = false;
  std::string because;  // A sentence on what rules chance out or leaves it in; may be empty.
};

// `kind` is the runtime that offered the count, or null. `throttled` is said of the container.
std::optional<PoolFit> FitPool(const Pool& pool, const ReferenceCount& reference, const RuntimeKind* kind,
                               bool throttled);

// "It runs a pool (pub-#N, 36 threads) that fits ...", and `because`.
std::string Describe(const PoolFit& fit);
std::string Describe(const std::vector<PoolFit>& fits);  // REQUIRES: at least one.

}  // namespace cpulens
