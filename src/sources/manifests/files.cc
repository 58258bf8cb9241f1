#include "sources/manifests/files.h"

#include "findings/rules.h"
#include "host/log.h"
#include "host/status_macros.h"
#include "sources/manifests/container.h"
#include "sources/recordings.h"

namespace cpulens {
namespace {

absl::StatusOr<SeenImages> ReadSeenImages(const std::vector<std::string>& paths) {
  SeenImages seen;
  bool any = paths.empty();
  const auto take = [&](const RecordingSource& /*source*/, const Recording& recording) {
    any = true;
    for (const Recording::Container& container : recording.containers) seen.Add(container.facts, recording.time);
  };
  for (const Missing& missing : ReadRecordings(paths, false, take).missing) Log("--replay: " + Describe(missing));
  if (!any) return absl::DataLossError("--replay has no recording that can be used");
  return seen;
}

}  // namespace

absl::StatusOr<SourceSummary> ReadManifests(const ManifestQuery& query, FactSink& sink) {
  std::vector<std::string> assumptions;
  ASSIGN_OR_RETURN(const auto node, DescribeByFlags(query.node, assumptions));
  ASSIGN_OR_RETURN(auto seen, ReadSeenImages(query.recordings));
  const CheckOptions options{node, query.node.cgroupns.has_value(), std::move(seen)};
  const WrittenFiles files = ReadWorkloadFiles(
      query.paths, {KnownNames(), Millicpus{1000} * node.node_cpus, query.default_namespace, query.admits_namespace},
      [&](const WrittenContainer& container) { sink.TakeDescribed(DescribeWritten(container, options)); });

  for (const absl::Status& error : files.errors) Log(error.message());
  absl::Status failure = files.errors.empty() ? absl::OkStatus() : absl::DataLossError("");
  // A step before it in a pipe may have failed.
  if (files.objects == 0 && files.unknown.empty()) {
    if (!failure.ok()) return failure;
    return absl::InvalidArgumentError(
        files.skipped.empty() ? "the input is empty" : "the input has no Kubernetes object: no document has a kind");
  }
  return SourceSummary{.where = "of the input",
                       .gaps = {{}, files.unknown, files.skipped, assumptions},
                       .filtered = files.in_other_namespaces > 0 && files.unknown.empty(),
                       .failure = failure};
}

}  // namespace cpulens
