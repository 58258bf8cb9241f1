#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "model/fix.h"

namespace cpulens {

enum class Severity { kInfo, kWarning };
inline const char* Name(Severity severity) { return severity == Severity::kWarning ? "warning" : "info"; }

// A command that shows the finding to be true.
struct Confirmation {
  enum class Place { kContainer, kWorkstation };
  std::string command;  // Empty if there is none.
  Place place = Place::kContainer;
};

struct Finding {
  std::string kind;
  Severity severity = Severity::kInfo;
  std::string why;
  Fix fix;
  Confirmation confirm;
  std::string runtime;  // Empty if it is about the container or the node.
};

inline size_t CountWarnings(const std::vector<Finding>& findings) {
  return std::count_if(findings.begin(), findings.end(),
                       [](const Finding& finding) { return finding.severity == Severity::kWarning; });
}
inline bool HasWarning(const std::vector<Finding>& findings) { return CountWarnings(findings) > 0; }

}  // namespace cpulens
