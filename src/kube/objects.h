// The few fields of Kubernetes objects that cpulens needs.
#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "kube/object_fields.h"
#include "kube/pod_spec.h"
#include "model/facts.h"
#include "model/quantity.h"

namespace cpulens {

struct ObjectName {
  std::string kind;
  std::string name;
  std::string uid;
  bool built_in = true;  // Else it is a custom resource, whatever its kind is called.
};

// What GKE Autopilot made of a container's numbers.
struct Adjustment {
  CpuResources written;
  CpuResources admitted;
};
using Adjustments = std::map<std::string, Adjustment>;  // By container.

struct Pod : PodSpec {
  std::string pod_namespace;
  std::string name;
  std::string uid;  // The one in its cgroup: a static pod's config hash.
  std::string node;
  absl::Time created = absl::InfinitePast();
  bool finished = false;
  std::string opt_out;  // An OptOutNote.
  bool is_static = false;
  int64_t version = 0;  // Of two copies, the later has the larger.
  Adjustments adjusted;

  bool may_be_resized = false;
  bool resize_pending = false;
  bool resize_infeasible = false;

  std::optional<ObjectName> owner;
  std::optional<Deployer> deployer;
  std::string template_hash;        // A Deployment's.
  std::string revision;             // A StatefulSet's.
  std::string template_generation;  // A DaemonSet's.
  std::string ray_cluster;
  std::string ray_group;  // kRayHeadGroup for the head.
};

inline constexpr const char* kRayHeadGroup = "(head)";

struct PodTemplate {
  struct Container {
    std::string name;
    ContainerKind kind = ContainerKind::kApp;
    CpuResources cpu;
    Declared declared;
  };
  std::vector<Container> containers;  // As in PodSpec.
  RayCpus ray_cpus = RayCpus::kNotKuberay;
  std::optional<RayCountPlace> ray_count_place;
  std::optional<absl::Time> written;  // The last write that may have changed it, where the object tells.
};

struct Owner {
  ObjectName self;
  std::optional<ObjectName> owner;
  std::map<std::string, PodTemplate> templates;  // By Ray group; other kinds have one, under "".
  std::string revision;                          // What a pod made from this template is labelled with.
  int64_t version = 0;
  Adjustments adjusted;
  std::optional<Deployer> deployer;
  bool revision_lags = false;  // The controller has not yet seen the template.
  int64_t nodes = 0;           // Those that a DaemonSet is to run on.

  // Where its template can be edited: the uids of the pods that were there before it was read. Nothing means all.
  std::optional<std::set<std::string>> older_pods;
  std::string read_by = CPULENS_VERSION;  // Another release may take note of other variables.
};
using Owners = std::map<std::string, Owner>;  // By OwnerKey.

struct NodeObject {
  std::optional<Millicpus> capacity;
  std::optional<Millicpus> allocatable;
  std::optional<int> kubelet_minor;  // 34 for v1.34.3.
};

struct Cluster {
  const Vocabulary* vocabulary = nullptr;  // The variables to take note of.
  std::list<Pod> pods;
  bool has_pods = false;  // A list of pods was seen, be it empty.
  absl::Status left_out;  // What was wrong with the first pod that is missing from `pods`.
  std::string version;    // The resourceVersion of the list.
  Owners owners;
  std::map<std::string, NodeObject> nodes;
  bool from_files = false;                            // It may then hold any part of the objects.
  absl::Duration read_at = absl::InfiniteDuration();  // By Clock::Steady.
};

std::optional<ObjectName> ControllerOf(const json& metadata);

// Whether a strategic merge patch can change the template of such a built-in workload.
bool IsPatchableKind(string_view kind);

std::string OwnerKey(string_view kind, string_view object_namespace, string_view name);

// These add what they find to `cluster`. No error quotes the input, which can hold secrets.

// A file with objects or lists of them. Kinds that cpulens has no use for are skipped.
absl::Status ParseObjects(string_view bytes, Cluster& cluster);

// Answers of the API server. A pod that cannot be understood is left out. Returns the token for the next page.
inline constexpr size_t kMaxListedContainers = 30'000;
absl::StatusOr<std::string> ParsePodPage(std::string bytes, Cluster& cluster);
absl::Status ParseOneObject(std::string bytes, const std::string& kind, Cluster& cluster);

// One line of a watch.
struct PodEvent {
  std::string version;     // Its resourceVersion.
  std::string uid;         // Empty for a bookmark.
  std::optional<Pod> pod;  // Nothing if it was deleted or is left out.
  absl::Status left_out;
  int error_code = 0;  // The HTTP status, if the event is an error.
};
// InvalidArgument for JSON that is no event.
absl::StatusOr<PodEvent> ParsePodEvent(string_view line, const Vocabulary* vocabulary);

// Reads these files, folders and pipes. An error names the file.
absl::StatusOr<Cluster> ReadObjectFiles(const std::vector<std::string>& paths, const Vocabulary& vocabulary);

}  // namespace cpulens
