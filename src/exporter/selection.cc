#include "exporter/selection.h"

#include <absl/algorithm/container.h>
#include <fnmatch.h>

namespace cpulens {

bool Selection::AdmitsNamespace(const Identity& identity) const {
  const auto matches = [&](const std::vector<std::string>& patterns) {
    return absl::c_any_of(patterns, [&](const std::string& pattern) {
      return ::fnmatch(pattern.c_str(), identity.pod_namespace.c_str(), 0) == 0;
    });
  };
  return (include.empty() || matches(include)) && !matches(exclude);
}

bool Selection::Admits(const ContainerReport& container) const {
  return AdmitsNamespace(container.identity) && !(findings_only && container.findings.empty());
}

}  // namespace cpulens
