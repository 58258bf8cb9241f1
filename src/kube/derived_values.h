// What the kubelet derives from a container's spec: its cgroup's values, and its variables (makeEnvironmentVariables in
// pkg/kubelet/kubelet_pods.go).
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "model/limits.h"
#include "model/manifest.h"
#include "model/quantity.h"

namespace cpulens {

enum class WeightFormula {
  kLinear,     // runc up to 1.3.1, crun before 1.23, and the kubelet for pod cgroups.
  kQuadratic,  // Later ones.
};

// The API server takes a limit of 0 for none, and copies a lone limit into the request.
CpuResources Admit(CpuResources written);
bool IsRefused(const CpuResources& spec);

int SharesFor(Millicpus request);
int WeightFor(int shares, WeightFormula formula);
int ShareFor(Millicpus request, CgroupVersion cgroup, WeightFormula formula);
Quota QuotaFor(Millicpus limit, int64_t period_us);

// The one request that gives these v1 shares; 0 for the minimum. Nothing if no request gives them.
// A weight has no such inverse.
std::optional<Millicpus> RequestFromShares(int shares);

inline constexpr size_t kMaxExpandedBytes = 128 << 10;  // The kernel starts no program with a longer string.

// Replaces each $(NAME) that `find` knows, and $$ with $. Nothing if the result would be too long.
using FindVariable = std::function<std::optional<std::string>(const std::string& name)>;
std::optional<std::string> ExpandVariables(string_view text, const FindVariable& find);

// What the downward API gives. Nothing if that depends on the node or its kubelet, and they are not known.
std::optional<int64_t> DownwardValue(const FromResources& from, const CpuResources& spec, const Manifest& manifest);

// The --num-cpus that KubeRay gives a group that states none. The request counts from KubeRay 1.3.
std::optional<int> KubeRayCpus(const CpuResources& written);

}  // namespace cpulens
