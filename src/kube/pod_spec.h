// The spec of a pod or of a template.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kube/object_fields.h"
#include "model/manifest.h"

namespace cpulens {

struct ContainerSpec {
  std::string name;
  ContainerKind kind = ContainerKind::kApp;
  std::string image;
  CpuResources cpu;
  std::optional<int64_t> memory_limit_bytes;
  bool memory_guaranteed = false;
  bool privileged = false;
  Declared declared;
  std::vector<Follower> followers;

  // A pod's alone.
  std::string id;                       // Of the current run.
  std::optional<CpuResources> applied;  // What the kubelet says it has set.
  std::optional<Millicpus> allocated;
  Rewriter rewritten_by = Rewriter::kUnknown;
};

struct PodSpec {
  std::vector<ContainerSpec> containers;  // Init containers first, in their order.
  CpuResources pod_level;
  Millicpus overhead = 0;
  bool never_restarts = false;

  const ContainerSpec* Find(string_view container) const;
};

// Remembers the first thing that was wrong. Its text follows the object's name, and quotes nothing.
class SpecReader {
 public:
  // Without a vocabulary no variable is kept.
  explicit SpecReader(const Vocabulary* vocabulary) : vocabulary_(vocabulary) {}

  PodSpec Read(const json& spec);
  std::optional<Millicpus> Cpu(const json& amounts);
  CpuResources Resources(const json& resources);

  void Refuse(std::string why);
  const std::string& error() const { return error_; }

 private:
  ContainerSpec ReadContainer(const json& entry, ContainerKind kind);

  const Vocabulary* vocabulary_;
  std::string error_;
};

EnvSource SourceOf(const json& env_entry);

// Nothing unless the entry takes the CPU request or limit of `container` itself.
std::optional<FromResources> DownwardCpusOf(const json& env_entry, string_view container);

// Whether this group of `cluster` runs the `ray start` command that KubeRay writes.
bool KubeRayStarts(const json& cluster, const json& group);
const json& StatedRayCpus(const json& group);
RayCountPlace RayCountPlaceOf(const json& cluster, const json& group);
bool StartParamsHaveResources(const json& group);

}  // namespace cpulens
