#include "kube/env_values.h"

#include <absl/strings/match.h>

namespace cpulens {

std::optional<std::string> ExpandVariables(string_view text, const FindVariable& find) {
  std::string expanded;
  // Without a closing bracket there is no reference, and none need be looked for again.
  bool may_close = true;
  while (!text.empty() && expanded.size() <= kMaxExpandedBytes) {
    const bool opens = may_close && absl::StartsWith(text, "$(");
    const size_t close = opens ? text.find(')') : string_view::npos;
    if (close == string_view::npos) {
      may_close = may_close && !opens;
      expanded += text[0];
      text.remove_prefix(absl::StartsWith(text, "$$") ? 2 : 1);
      continue;
    }
    expanded += find(std::string(text.substr(2, close - 2))).value_or(std::string(text.substr(0, close + 1)));
    text.remove_prefix(close + 1);
  }
  return expanded.size() <= kMaxExpandedBytes ? std::optional(expanded) : std::nullopt;
}

std::optional<int64_t> DownwardValue(const FromResources& from, const CpuResources& spec, const Manifest& manifest) {
  std::optional<Millicpus> amount = spec.request.value_or(spec.limit.value_or(0));
  if (from.amount == FromResources::Amount::kLimit) {
    amount = spec.limit;
    if (!amount && manifest.pod_level.limit) {
      if (!manifest.downward_has_pod_limit) return std::nullopt;
      if (*manifest.downward_has_pod_limit) amount = manifest.pod_level.limit;
    }
    if (!amount) amount = manifest.node_allocatable;
  }
  return amount ? std::optional((*amount + from.divisor - 1) / from.divisor) : std::nullopt;
}

std::optional<int> KubeRayCpus(const CpuResources& written) {
  const Millicpus amount = written.limit.value_or(written.request.value_or(0));
  return amount > 0 ? std::optional(WholeCpus(amount)) : std::nullopt;
}

}  // namespace cpulens
