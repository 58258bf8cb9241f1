// The few fields of Kubernetes objects that cpulens needs.
#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/facts.h"
#include "model/quantity.h"

namespace cpulens {

struct ContainerSpec {
  enum class Kind { kApp, kInit, kSidecar };
  std::string name;
  Kind kind = Kind::kApp;
  CpuResources cpu;
  std::string id;                       // Of the current run.
  std::optional<CpuResources> applied;  // What the kubelet says it has set.
  std::optional<Millicpus> allocated;
  Rewriter rewritten_by = Rewriter::kUnknown;
};

struct ObjectName {
  std::string kind;
  std::string name;
  std::string uid;
};

struct Pod {
  std::string pod_namespace;
  std::string name;
  std::string uid;  // The one in its cgroup: a static pod's config hash.
  std::string node;
  absl::Time created = absl::InfinitePast();
  bool finished = false;
  bool ignored = false;
  std::vector<ContainerSpec> containers;  // Init containers first, in their order.
  CpuResources pod_level;
  Millicpus overhead = 0;

  bool may_be_resized = false;
  bool resize_pending = false;
  bool resize_infeasible = false;

  std::optional<ObjectName> owner;
  bool newer_than_owner = false;    // Its owner has not been read since the pod was first listed.
  std::string template_hash;        // A Deployment's.
  std::string revision;             // A StatefulSet's.
  std::string template_generation;  // A DaemonSet's.
  std::string ray_cluster;
  std::string ray_group;  // kRayHeadGroup for the head.
};

inline constexpr const char* kRayHeadGroup = "(head)";

struct PodTemplate {
  std::map<std::string, CpuResources> containers;
  absl::Time written = absl::InfinitePast();  // The last write that may have changed it, where the object tells.
};

struct Owner {
  ObjectName self;
  std::optional<ObjectName> owner;
  std::map<std::string, PodTemplate> templates;  // By Ray group; other kinds have one, under "".
  std::string revision;                          // What a pod made from this template is labelled with.
  bool revision_lags = false;                    // The controller has not yet seen the template.
};

struct NodeObject {
  std::optional<Millicpus> capacity;
  std::optional<Millicpus> allocatable;
};

struct Cluster {
  std::vector<Pod> pods;
  bool has_pods = false;                // A list of pods was seen, be it empty.
  absl::Status left_out;                // What was wrong with the first pod that is missing from `pods`.
  std::map<std::string, Owner> owners;  // By OwnerKey.
  std::map<std::string, NodeObject> nodes;
  absl::Duration read_at = absl::InfiniteDuration();  // By Clock::Steady.
};

std::string OwnerKey(string_view kind, string_view object_namespace, string_view name);

// These add what they find to `cluster`. No error quotes the input, which can hold secrets.

// A file with an object or a list of them. Kinds that cpulens has no use for are skipped.
absl::Status ParseObjects(string_view bytes, Cluster& cluster);

// Answers of the API server. A pod that cannot be understood is left out. Returns the token for the next page.
inline constexpr size_t kMostListedContainers = 30'000;
absl::StatusOr<std::string> ParsePodPage(string_view bytes, Cluster& cluster);
absl::Status ParseOneObject(string_view bytes, const std::string& kind, Cluster& cluster);

// Reads every file in `directory`, or the one file of that name. An error names the file.
absl::StatusOr<Cluster> ReadObjectFiles(const std::string& directory);

}  // namespace cpulens
