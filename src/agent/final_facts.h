#pragma once

#include <absl/time/time.h>

#include <memory>
#include <optional>

#include "model/facts.h"

namespace cpulens {

// From 0, without the API, to this, once the pod's owner has been read too.
inline constexpr int kWholeManifest = 2;
int CompletenessOf(const Manifest& manifest);

// While a container ends, its pools, runtimes and processes go missing one by one. This keeps its facts as they were
// before that. `usage` is always its CPU time so far.
class FinalFacts {
 public:
  // `after` is nothing if no workload is left to show.
  void NoteChange(absl::Time now, double usage, ContainerFacts before, const std::optional<ContainerFacts>& after);

  // What was lost an hour ago, or before half of the container's work, was not the beginning of its end.
  void Expire(absl::Time now, double usage);

  void Forget() { facts_.reset(); }
  std::unique_ptr<ContainerFacts> Take() { return std::move(facts_); }  // Null if there are none.

 private:
  std::unique_ptr<ContainerFacts> facts_;
  absl::Time time_;
  double usage_ = 0;
};

}  // namespace cpulens
