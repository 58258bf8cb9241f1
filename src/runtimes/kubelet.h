// How Kubernetes quantities are written, and how the kubelet and the container runtime turn them into cgroup values.
#pragma once

#include <absl/strings/string_view.h>

#include <cstdint>
#include <optional>
#include <string>

#include "runtimes/limits.h"

namespace cpulens {

using absl::string_view;

// Thousandths of a CPU.
using Millicpus = int64_t;

inline constexpr Millicpus kMostMillicpus = 100'000'000;

// "1", "0.5", "500m", "1e3", "250000u". Rounds up to 1m, as the API server does. Nothing if negative.
// The API accepts a limit of "512Mi" too, so what is beyond any node becomes kMostMillicpus.
std::optional<Millicpus> ParseQuantity(string_view text);

// As in a manifest: "2", "664m".
std::string FormatQuantity(Millicpus cpus);

inline double ToCpus(Millicpus cpus) { return static_cast<double>(cpus) / 1000; }
inline int WholeCpus(Millicpus cpus) { return static_cast<int>((cpus + 999) / 1000); }

enum class WeightFormula {
  kLinear,     // runc up to 1.3.1, crun before 1.23, and the kubelet for pod cgroups.
  kQuadratic,  // Later ones.
};

int SharesFor(Millicpus request);
int WeightFor(int shares, WeightFormula formula);
int ShareFor(Millicpus request, CgroupVersion cgroup, WeightFormula formula);
Quota QuotaFor(Millicpus limit, int64_t period_us);

// The one request that gives these v1 shares; 0 for the minimum. Nothing if no request gives them.
// A weight has no such inverse.
std::optional<Millicpus> RequestFromShares(int shares);

}  // namespace cpulens
