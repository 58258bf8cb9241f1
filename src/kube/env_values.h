// How the kubelet works out a container's variables: makeEnvironmentVariables in pkg/kubelet/kubelet_pods.go.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "model/manifest.h"

namespace cpulens {

inline constexpr size_t kMaxExpandedBytes = 128 << 10;  // The kernel starts no program with a longer string.

// Replaces each $(NAME) that `find` knows, and $$ with $. Nothing if the result would be too long.
using FindVariable = std::function<std::optional<std::string>(const std::string& name)>;
std::optional<std::string> ExpandVariables(string_view text, const FindVariable& find);

// What the downward API gives. Nothing if that depends on the node or its kubelet, and they are not known.
std::optional<int64_t> DownwardValue(const FromResources& from, const CpuResources& spec, const Manifest& manifest);

// The --num-cpus that KubeRay gives a group that states none. The request counts from KubeRay 1.3.
std::optional<int> KubeRayCpus(const CpuResources& written);

}  // namespace cpulens
