#include "cgroup/names.h"

#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/strip.h>

namespace cpulens {
namespace {

constexpr size_t kContainerIdLength = 64;
constexpr size_t kShortIdLength = 12;

// ECS on Fargate: "<task>/<task>-<number>".
bool IsFargateContainer(string_view path) {
  string_view name = BaseName(path);
  const string_view task = TakeUntil(name, '-');
  return task.size() == 32 && IsHex(task) && ParseInteger<uint64_t>(name) && BaseName(DirName(path)) == task;
}

Platform::Kind EngineOf(string_view prefix, string_view path) {
  if (prefix == "libpod-") return Platform::Kind::kPodman;
  const bool docker = prefix == "docker-" || (prefix.empty() && BaseName(DirName(path)) == "docker");
  return docker ? Platform::Kind::kDocker : Platform::Kind::kContainer;
}

}  // namespace

// "<id>", "crio-<id>", "cri-containerd-<id>.scope", "libpod-<id>.scope", "x.slice:cri-containerd:<id>", "kata_<id>".
std::optional<ContainerName> ParseContainerName(string_view path) {
  string_view name = BaseName(path);
  // The ids of one Fargate task differ only at the end.
  if (IsFargateContainer(path))
    return ContainerName{std::string(name), std::string(name.substr(name.size() - kShortIdLength))};
  absl::ConsumeSuffix(&name, ".scope");
  if (name.size() < kContainerIdLength) return std::nullopt;
  const string_view id = name.substr(name.size() - kContainerIdLength);
  const string_view prefix = name.substr(0, name.size() - kContainerIdLength);
  const bool separated = prefix.empty() || absl::StrContains("-:_", prefix.back());
  // conmon's cgroup carries the id of the container beside it.
  if (!IsHex(id) || !separated || absl::StrContains(prefix, "conmon") || absl::StrContains(prefix, "pod_")) {
    return std::nullopt;
  }
  return ContainerName{std::string(id),
                       std::string(id.substr(0, kShortIdLength)),
                       {EngineOf(prefix, path)},
                       absl::StartsWith(prefix, "kata")};
}

string_view ContainerPart(string_view path) {
  while (absl::StrContains(path, '/') && !ParseContainerName(path)) path = path.substr(0, path.rfind('/'));
  return absl::StrContains(path, '/') ? path : string_view();
}

// "pod<uid>", "kubepods-burstable-pod<u_i_d>.slice", "kubepods-pod<u_i_d>.slice:cri-containerd:<id>".
std::optional<PodName> ParsePodName(string_view path) {
  string_view uid = BaseName(path);
  string_view level = BaseName(DirName(path));
  if (const size_t slice = uid.find(".slice"); slice != string_view::npos) {
    const size_t start = uid.rfind("-pod", slice);
    if (start == string_view::npos) return std::nullopt;
    level = uid.substr(0, start);
    uid = uid.substr(start + 1, slice - start - 1);
  }
  const bool burstable = absl::EndsWith(level, "burstable");
  const bool best_effort = absl::EndsWith(level, "besteffort");
  if (!absl::ConsumePrefix(&uid, "pod") || uid.empty()) return std::nullopt;
  if (!burstable && !best_effort && !absl::EndsWith(level, "kubepods")) return std::nullopt;
  PodName pod{Sanitize(absl::StrReplaceAll(uid, {{"_", "-"}}))};
  if (burstable) pod.qos = Qos::kBurstable;
  if (best_effort) pod.qos = Qos::kBestEffort;
  return pod;
}

bool IsKubepods(string_view path) { return absl::EndsWith(absl::StripSuffix(path, ".slice"), "kubepods"); }

}  // namespace cpulens
