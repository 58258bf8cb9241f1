#include <tuple>

#include "host/status_macros.h"
#include "kube/objects.h"
#include "kube/saved_files.h"

namespace cpulens {
namespace {

// `kubectl cluster-info dump` puts each pod's log beside the objects.
bool MayHoldObjects(string_view name) { return name != "logs.txt"; }

absl::Status ReadObjectFile(const SavedFile& file, Cluster& cluster) {
  ASSIGN_OR_RETURN(const auto bytes, ReadSavedFile(file));
  const absl::Status status = ParseObjects(bytes, cluster);
  return status.ok() ? status : CannotUse(file, status.message());
}

// A pod that was saved twice, or was replaced by a namesake in between, counts once.
void KeepLatestPods(std::list<Pod>& pods) {
  const auto name = [](const Pod& pod) { return std::tie(pod.pod_namespace, pod.name); };
  pods.sort([&](const Pod& a, const Pod& b) { return name(a) == name(b) ? a.version > b.version : name(a) < name(b); });
  pods.unique([&](const Pod& a, const Pod& b) { return name(a) == name(b); });
}

}  // namespace

absl::StatusOr<Cluster> ReadObjectFiles(const std::vector<std::string>& paths, const Vocabulary& vocabulary) {
  Cluster cluster{.vocabulary = &vocabulary, .from_files = true};
  for (const std::string& path : paths) {
    ASSIGN_OR_RETURN(const auto files, ListSavedFiles(path, MayHoldObjects));
    for (const SavedFile& file : files) RETURN_IF_ERROR(ReadObjectFile(file, cluster));
  }
  KeepLatestPods(cluster.pods);
  return cluster;
}

}  // namespace cpulens
