#include "cli/cluster_calls.h"

#include <absl/time/clock.h>

#include "host/status_macros.h"
#include "publish/publisher.h"
#include "sources/cluster/cluster.h"
#include "sources/replay.h"

namespace cpulens {
namespace {

ClusterQuery QueryOf(const Flags& flags) {
  const Filter& filter = flags.filter;
  return {{.agent_namespace = flags.cluster.agent_namespace,
           .pod_namespace = filter.narrowing.pod_namespace,
           .selector = flags.cluster.selector,
           .workload = filter.workload,
           .since = filter.since},
          flags.cluster.parallel,
          flags.cluster.save_to};
}

// Until an agent has listed a pod, that would pass for a workload of its own. Returns whether the node lacks more than
// its newest pods.
bool DropUnlistedPods(Recording& recording) {
  const std::optional<ApiHealth>& api = recording.health.api;
  const auto is_unlisted = [](const Recording::Container& container) {
    return !container.facts.identity.pod.empty() && container.facts.manifest.obstacle == Obstacle::kNoApi;
  };
  return api && std::erase_if(recording.containers, is_unlisted) > 0 && !api->up;
}

}  // namespace

absl::StatusOr<SourceSummary> FromCluster(const Flags& flags, FactSink& sink) {
  ASSIGN_OR_RETURN(const auto api, ClusterApi::Connect(flags.cluster.access));
  const auto take = [&](const RecordingSource& source, Recording one) { sink.TakeNode(source, std::move(one)); };
  ASSIGN_OR_RETURN(auto summary, ReadCluster(*api, QueryOf(flags), take));
  return std::move(summary.source);
}

absl::StatusOr<SourceSummary> FromPodInCluster(const Flags& flags, FactSink& sink) {
  const Filter& filter = flags.filter;
  const std::string target = filter.target.value_or("");
  ClusterQuery query = QueryOf(flags);
  ClusterScope& scope = query.scope;
  scope.pod = std::string(BaseName(target));
  if (absl::StrContains(target, '/')) scope.pod_namespace = std::string(DirName(target));
  if (scope.pod.empty() || scope.pod_namespace.empty() || absl::StrContains(scope.pod_namespace, '/'))
    return absl::InvalidArgumentError("with --cluster, --inspect takes NAMESPACE/POD; for a workload, use --workload");
  const std::string pod = absl::StrCat(scope.pod_namespace, "/", scope.pod);

  ASSIGN_OR_RETURN(const auto api, ClusterApi::Connect(flags.cluster.access));
  NodeChooser chooser("", pod);
  const auto take = [&](const RecordingSource& source, Recording one) { chooser.Take(source, std::move(one)); };
  ASSIGN_OR_RETURN(const auto summary, ReadCluster(*api, query, take));
  LogMissing(summary.source.gaps.missing);
  if (!chooser.HasPod()) {
    return absl::NotFoundError(absl::StrCat("no agent reports a pod ", pod, "\n",
                                            filter.since ? "its namespace may be filtered out" : kSinceHint));
  }
  ASSIGN_OR_RETURN(auto recording, std::move(chooser).Choose());
  recording.KeepPast(filter.since);
  RETURN_IF_ERROR(KeepTargets({pod, filter.narrowing, filter.since}, recording));
  sink.TakeNode({}, std::move(recording));
  return SourceSummary{"on this node"};
}

absl::StatusOr<int> Publish(const Flags& flags, Writer print) {
  const Filter& filter = flags.filter;
  ASSIGN_OR_RETURN(const auto api, ClusterApi::Connect(flags.cluster.access));
  RETURN_IF_ERROR(CheckReportKind(*api, filter.narrowing.pod_namespace));
  Pipeline::Options options = PipelineOptionsOf(flags);
  options.filter.selection.findings_only = false;
  options.may_be_empty = true;
  Pipeline pipeline(std::move(options));
  ClusterQuery query = QueryOf(flags);
  query.scope.needs_every_node = true;
  std::vector<Missing> unlisted;
  const auto take = [&](const RecordingSource& source, Recording recording) {
    if (DropUnlistedPods(recording)) unlisted.push_back({"", recording.node.name, "its agent cannot list the pods"});
    pipeline.TakeNode(source, std::move(recording));
  };
  ASSIGN_OR_RETURN(auto summary, ReadCluster(*api, query, take));
  std::vector<Missing>& missing = summary.source.gaps.missing;
  missing.insert(missing.end(), unlisted.begin(), unlisted.end());
  ASSIGN_OR_RETURN(auto result, std::move(pipeline).Finish(summary.source));

  LogMissing(result.gaps.missing);
  if (flags.format_given) flags.format->write(result, Terminal::OfStandardOutput(), print);
  const int status = result.has_unknown && flags.strict ? kExitUnknown : kExitOk;
  const auto covers = [&](const std::string& name) { return filter.Admits({name}); };
  RETURN_IF_ERROR(PublishReports(*api, std::move(result),
                                 {filter.narrowing.pod_namespace, covers, summary.without_agent, absl::Now()}));
  RETURN_IF_ERROR(summary.source.failure);
  return status;
}

}  // namespace cpulens
