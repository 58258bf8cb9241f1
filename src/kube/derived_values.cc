#include "kube/derived_values.h"

#include <algorithm>
#include <cmath>

namespace cpulens {
namespace {

constexpr int kMinShares = 2;

}  // namespace

CpuResources Admit(CpuResources written) {
  if (written.limit == 0) written.limit.reset();
  if (!written.request) written.request = written.limit;
  return written;
}

bool IsRefused(const CpuResources& spec) { return spec.limit > 0 && spec.request > spec.limit; }

int SharesFor(Millicpus request) {
  return static_cast<int>(std::clamp<int64_t>(request * 1024 / 1000, kMinShares, kMaxShares));
}

int WeightFor(int shares, WeightFormula formula) {
  if (shares <= kMinShares) return 1;
  if (shares >= kMaxShares) return kMaxWeight;
  if (formula == WeightFormula::kLinear) return static_cast<int>(1 + (int64_t{shares} - 2) * 9999 / 262142);
  // The curve passes exactly through (1024, 100); the margin keeps a last-bit error from rounding that up.
  const double log = std::log2(shares);
  return static_cast<int>(std::ceil(std::pow(10, (log * log + 125 * log) / 612 - 7.0 / 34) - 1e-9));
}

int ShareFor(Millicpus request, CgroupVersion cgroup, WeightFormula formula) {
  return cgroup == CgroupVersion::kV1 ? SharesFor(request) : WeightFor(SharesFor(request), formula);
}

Quota QuotaFor(Millicpus limit, int64_t period_us) {
  return {std::max<int64_t>(limit * period_us / 1000, 1000), period_us};
}

std::optional<Millicpus> RequestFromShares(int shares) {
  if (shares <= kMinShares) return 0;
  const Millicpus request = (int64_t{shares} * 1000 + 1023) / 1024;
  return shares < kMaxShares && SharesFor(request) == shares ? std::optional(request) : std::nullopt;
}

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
