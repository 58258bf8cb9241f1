#include "model/snapshot.h"

#include <absl/strings/str_cat.h>

namespace cpulens {

std::vector<Count> RuntimeReport::Counts() const {
  std::vector<Count> counts = by_rule.counts;
  if (observed_cpus) counts.front().cpus = observed_cpus;
  return counts;
}

std::string RuntimeReport::Reason() const {
  if (!chose_for_itself()) return by_rule.reason;
  const bool has_default = by_rule.cpus && by_rule.cause != Cause::kOverride;
  return absl::StrCat("It runs with ", observed_cpus.value_or(0),
                      ", which its configuration or an earlier limit must have set",
                      has_default ? absl::StrCat("; by default it would count ", *by_rule.cpus, ".") : ".");
}

}  // namespace cpulens
