#pragma once

#include <string>
#include <vector>

#include "model/snapshot.h"

namespace cpulens {

// The containers that are exported. A large fleet narrows them down to save series.
struct Selection {
  std::vector<std::string> include;  // Shell patterns for namespaces; none means all.
  std::vector<std::string> exclude;  // Wins over `include`.
  bool findings_only = false;
  size_t max_series = 0;  // Of containers; 0 means no cap.

  bool AdmitsNamespace(const Identity& identity) const;
  bool Admits(const ContainerReport& container) const;
};

}  // namespace cpulens
