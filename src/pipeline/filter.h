#pragma once

#include <absl/status/status.h>

#include <optional>
#include <string>

#include "exporter/selection.h"
#include "sources/target.h"

namespace cpulens {

// Which containers a call is about.
struct Filter {
  Narrowing narrowing;
  std::string workload;
  std::optional<std::string> target;  // Of --inspect. The source resolves it, so that it reads no other container.
  std::optional<absl::Duration> since;
  Selection selection{.max_series = 50000};

  bool Names(const ContainerFacts& facts) const;  // By -n, -c and --workload.
  bool Admits(const Identity& identity) const {
    return narrowing.Admits(identity) && selection.AdmitsNamespace(identity);
  }

  // The error of a call that is left with nothing to judge: a mistyped name must not pass. It is OK if the filter
  // names only what to leave out. `where` is such as "of the input".
  absl::Status NothingMatches(string_view where) const;
};

}  // namespace cpulens
