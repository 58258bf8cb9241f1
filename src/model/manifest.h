// What a pod and its owner say of one container. Of variables and arguments it holds names and sources, never a value.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/quantity.h"

namespace cpulens {

// Who changed a pod's numbers on admission, as the annotations tell.
enum class Rewriter { kUnknown, kLimitRanger, kVpa, kAutopilot };

struct Workload {
  std::string kind;  // Empty for a bare or static pod.
  std::string name;
  std::string Label() const { return kind.empty() ? "" : kind + "/" + name; }
  bool operator==(const Workload&) const = default;
};

// The words of a name that a person chose, and no controller: "web" of "web-7d4b9c-xkcdq". A generated word has a digit
// or, as Kubernetes makes them, no vowel.
std::vector<string_view> ChosenWords(string_view name);

// A number that the downward API takes from the container's CPU request or limit.
struct FromResources {
  enum class Amount { kLimit, kRequest };
  Amount amount = Amount::kLimit;
  Millicpus divisor = 1000;
  bool operator==(const FromResources&) const = default;
};

// A setting whose number comes from there.
struct Follower {
  std::string variable;  // Empty for the command line.
  std::string option;    // Empty if the number is all of the variable.
  FromResources from;
  bool operator==(const Follower&) const = default;
};

// The names that cpulens knows. No other is kept of a pod's `env`, arguments and cpulens/ignore.
struct Vocabulary {
  std::vector<std::string> variables;
  std::vector<std::string> options;
  std::vector<std::string> finding_kinds;
};

// Where an entry of `env` gets its value.
enum class EnvSource { kValue, kConfigMap, kSecret, kField, kFile, kResources };

// Its key in `valueFrom`. REQUIRES: it is not kValue.
inline const char* KeyOf(EnvSource source) {
  constexpr std::array kKeys = {"configMapKeyRef", "secretKeyRef", "fieldRef", "fileKeyRef", "resourceFieldRef"};
  return kKeys.at(static_cast<size_t>(source) - 1);
}

// What a patch of a container has to keep or to replace.
struct Declared {
  std::map<std::string, EnvSource> env;
  bool has_env_from = false;
  bool restarts_on_cpu_resize = false;
  bool restarts_on_memory_resize = false;
  std::vector<std::string> env_order;  // The names of `env`, as they stand.
  bool repeats_variable = false;       // Some name stands twice, be it none that a runtime reads.
  bool operator==(const Declared&) const = default;
};

// Why no patch of the workload can reach the container.
enum class Obstacle {
  kNone,
  kNoApi,
  kBarePod,
  kStaticPod,
  kRunningJob,
  kCustomResource,
  kOperator,  // The workload is a controller's, which would undo the patch.
  kInjected,
  kOwnerUnknown,  // So the container may be injected, or the owner a controller's.
};

enum class ContainerKind { kApp, kInit, kSidecar };

// Where KubeRay's `--num-cpus` comes from.
enum class RayCpus { kNotKuberay, kResources, kStated, kUnknown };

// Where a group of a RayCluster can state that count. KubeRay refuses a group that uses both of the first two.
enum class RayCountPlace { kStartParams, kGroupResources, kCommand };

// The tool that deploys a workload from a source, and so undoes a live patch or fails on it.
struct Deployer {
  enum class Tool { kHelm, kArgoCd, kFluxHelm, kFluxKustomize };
  Tool tool = Tool::kHelm;
  std::string name;  // Of its release or application; may be empty.

  bool operator==(const Deployer&) const = default;
};

struct Manifest {
  Workload workload;
  std::string image;
  ContainerKind kind = ContainerKind::kApp;
  std::optional<CpuResources> spec;
  std::optional<CpuResources> from_template;  // Nothing if the template that made this pod is not known.
  std::string template_owner;                 // "ReplicaSet/search-789df7dbfc".
  Rewriter rewritten_by = Rewriter::kUnknown;
  CpuResources pod_level;
  std::optional<int64_t> memory_limit_bytes;
  std::optional<Millicpus> node_allocatable;
  bool guaranteed_but_for_cpu = false;  // Equal CPU numbers in this container would make the pod Guaranteed.
  bool privileged = false;
  bool never_restarts = false;
  bool may_be_resized = false;
  bool resize_pending = false;
  bool ignored = false;  // By cpulens/ignore, as are the next.
  std::set<std::string> ignored_kinds;
  bool older_than_limits = false;  // The cgroup has changed since the API was read.

  std::vector<Follower> followers;
  RayCpus ray_cpus = RayCpus::kNotKuberay;

  Declared in_pod;
  std::optional<Declared> in_template;  // The owner's present one.
  Obstacle obstacle = Obstacle::kNoApi;
  Workload controller;                         // For kOperator.
  std::optional<CpuResources> newer_template;  // The owner's present numbers, unless they are `from_template`.
  std::optional<std::vector<std::string>> earlier_containers;  // Those before it in its list of the template.
  std::optional<Deployer> deployer;
  std::optional<RayCountPlace> ray_count_place;
  // Whether its kubelet's downward API gives a pod-level limit. Set only beside such a limit.
  std::optional<bool> downward_has_pod_limit;

  const Declared& to_patch() const { return in_template ? *in_template : in_pod; }
  bool operator==(const Manifest&) const = default;
};

}  // namespace cpulens
