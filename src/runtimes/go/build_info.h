#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>

#include "elf/elf.h"

namespace cpulens {

struct GoBuildInfo {
  std::string version;          // "1.25.1"; empty if the binary does not say.
  std::string default_godebug;  // Only the keys that bear on GOMAXPROCS.
  std::optional<std::string> automaxprocs;
  bool automaxprocs_runs = false;  // Its root package is linked, which acts on import.
};

// Nothing if this is not a Go program. Stripping leaves the build info in place.
absl::StatusOr<std::optional<GoBuildInfo>> ReadGoBuildInfo(Elf& elf);

}  // namespace cpulens
