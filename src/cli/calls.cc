#include "cli/calls.h"

#include "cli/cluster_calls.h"
#include "cli/startup.h"
#include "exporter/scrape.h"
#include "host/log.h"
#include "host/status_macros.h"
#include "host/tasks.h"
#include "model/phrases.h"
#include "sources/manifests/files.h"
#include "sources/recordings.h"
#include "sources/replay.h"

namespace cpulens {
namespace {

std::optional<InspectTarget> TargetOf(const Filter& filter) {
  return filter.target ? std::optional(InspectTarget{*filter.target, filter.narrowing, filter.since}) : std::nullopt;
}

bool IsOutOfReach(const ContainerFacts& facts, const Flags& flags) {
  return facts.from_inside && !facts.limits && flags.filter.Names(facts);
}

absl::StatusOr<Recording> ReadLive(const Flags& flags, const Startup& startup) {
  auto recording =
      ReadNode({flags.inventory, flags.state_dir, TargetOf(flags.filter), flags.sample, flags.filter.since}, startup);
  if (!recording.ok() || !startup.denied_user_file) return recording;
  const auto denied = absl::c_find_if(recording->containers, [&](const Recording::Container& one) {
    return IsOutOfReach(one.facts, flags) && one.facts.state == State::kDenied;
  });
  if (denied == recording->containers.end()) return recording;
  const auto [uid, gid] = UserOf(startup.own().root, denied->pids.front());
  RETURN_IF_ERROR(startup.denied_user_file->Replace(absl::StrCat(uid, ":", gid)));
  return recording;
}

absl::StatusOr<Recording> ReadLiveOrReplay(const Flags& flags) {
  if (flags.replay.empty()) {
    const auto startup = StartUp(flags);
    return startup.ok() ? ReadLive(flags, *startup) : startup.status();
  }
  const auto target = TargetOf(flags.filter);
  std::optional<std::string> pod = flags.filter.target;
  if (const std::string& pod_namespace = flags.filter.narrowing.pod_namespace; pod && !pod_namespace.empty())
    pod = absl::StrCat(pod_namespace, "/", BaseName(*pod));
  ASSIGN_OR_RETURN(auto recording, ReadReplay(flags.replay, flags.inventory.node_name, pod));
  recording.KeepPast(flags.filter.since);
  if (target) RETURN_IF_ERROR(KeepTargets(*target, recording));
  return recording;
}

void LogMissingObjects(const Recording& recording) {
  for (const std::string& missing : recording.node.missing) Log("--kube-objects lacks " + missing);
}

absl::StatusOr<SourceSummary> FromOneNode(const Flags& flags, FactSink& sink) {
  ASSIGN_OR_RETURN(auto recording, ReadLiveOrReplay(flags));
  LogMissingObjects(recording);
  for (const auto& [facts, counters, load, pids, past] : recording.containers) {
    if (!IsOutOfReach(facts, flags)) continue;
    for (const Problem& problem : facts.problems) Log(FullName(facts.identity) + ": " + problem.text);
  }
  sink.TakeNode({}, std::move(recording));
  return SourceSummary{"on this node"};
}

absl::StatusOr<SourceSummary> FromFleet(const Flags& flags, FactSink& sink) {
  return ReadFleet(flags.inputs, flags.filter.since.has_value(), sink);
}
absl::StatusOr<SourceSummary> FromFlags(const Flags& flags, FactSink& sink) { return ReadFlags(flags.predict, sink); }

absl::StatusOr<SourceSummary> FromManifests(const Flags& flags, FactSink& sink) {
  const auto admits = [&](const std::string& name) {
    return flags.filter.Admits({name, "", flags.filter.narrowing.container});
  };
  return ReadManifests({flags.inputs, flags.predict, flags.replay, flags.images, flags.config,
                        flags.filter.narrowing.pod_namespace, admits},
                       sink);
}

absl::StatusOr<Pipeline::Baseline> ReadBaseline(const Flags& flags, Pipeline::Options options) {
  if (flags.baseline.empty()) return Pipeline::Baseline();
  if (options.layout == Layout::kReview) return KnownWarnings::Read(flags.baseline.front());
  options.is_baseline = true;
  Pipeline pipeline(std::move(options));
  const SourceSummary summary = ReadFleet(flags.baseline, flags.filter.since.has_value(), pipeline);
  if (summary.failure.ok()) return std::move(pipeline).Finish(summary);
  return absl::DataLossError(absl::StrCat("--baseline: ", absl::StripPrefix(summary.failure.message(), "\n")));
}

std::string ScrapeOf(const Result& result, const Selection& selection) {
  Snapshot snapshot{.time = result.nodes.front().time, .node = result.nodes.front().report, .health = result.health};
  for (const auto* list : {&result.containers, &result.unselected})
    snapshot.containers.insert(snapshot.containers.end(), list->begin(), list->end());
  return ScrapeRenderer(selection).Render(snapshot);
}

}  // namespace

const std::vector<Call>& AllCalls() {
  static const std::vector<Call> kAll = {
      {.flag = "", .run = [](const Flags& flags, Writer) { return Serve(flags); }},
      {.flag = "--inspect",
       .takes = {"--strict", "--namespace", "--container", "--what-if", "--slot-cpus", "--replay", "--sample",
                 "--since"},
       .source = FromOneNode,
       .layout = Layout::kExplanation,
       .ranking = Ranking::kWorstContainerFirst,
       .selects = false},
      {.flag = "--list",
       .takes = {"--strict", "--namespace", "--container", "--what-if", "--slot-cpus", "--replay", "--since"},
       .source = FromOneNode,
       .layout = Layout::kList,
       .ranking = Ranking::kWorstContainerFirst},
      {.flag = "--once", .takes = {"--strict", "--replay"}, .source = FromOneNode},
      {.flag = "--audit",
       .takes = {"--strict", "--namespace", "--container", "--what-if", "--slot-cpus", "--workload", "--baseline",
                 "--since"},
       .source = FromFleet,
       .layout = Layout::kWorkloads,
       .ranking = Ranking::kWorstWorkloadFirst},
      {.flag = "--cluster",
       .takes = {"--strict", "--namespace", "--container", "--what-if", "--slot-cpus", "--workload", "--baseline",
                 "--since", "--selector", "--save", kClusterGroup},
       .source = FromCluster,
       .layout = Layout::kWorkloads,
       .ranking = Ranking::kWorstWorkloadFirst},
      {.flag = "--cluster",
       .with = "--inspect",
       .takes = {"--strict", "--namespace", "--container", "--what-if", "--slot-cpus", "--since", kClusterGroup},
       .source = FromPodInCluster,
       .layout = Layout::kExplanation,
       .ranking = Ranking::kWorstContainerFirst,
       .selects = false},
      {.flag = "--cluster",
       .with = "--publish",
       .takes = {"--strict", "--namespace", "--since", "--save", kClusterGroup},
       .layout = Layout::kWorkloads,
       .ranking = Ranking::kWorstWorkloadFirst,
       .run = Publish},
      {.flag = "--predict",
       .takes = {"--strict", kPredictGroup, kNodeGroup},
       .source = FromFlags,
       .layout = Layout::kPrediction,
       .selects = false},
      {.flag = "--check",
       .takes = {"--strict", "--namespace", "--container", "--what-if", "--replay", "--images", "--config",
                 "--baseline", kNodeGroup},
       .source = FromManifests,
       .layout = Layout::kReview},
      {.flag = "--record",
       .takes = {"--strict", "--namespace", "--container", "--since"},
       .run = Record,
       .only_format = "json"}};
  return kAll;
}

bool Call::Writes(const Format& format) const {
  if (format.only_for) return layout == format.only_for;
  if (layout == Layout::kScrape) return &format == AllFormats().front() || format.name == string_view(only_format);
  return layout != Layout::kPrediction || format.shows_prediction;
}

Pipeline::Options PipelineOptionsOf(const Flags& flags) {
  const Call& call = *flags.call;
  Filter filter = flags.filter;
  if (!call.selects) filter.selection = {};
  const bool is_brief = call.layout == Layout::kList || call.layout == Layout::kScrape;
  return {call.layout,
          call.ranking,
          filter,
          flags.what_if,
          flags.slot_size,
          !is_brief || flags.format->lists_fixes,
          flags.format->draws_charts};
}

absl::StatusOr<int> Report(const Flags& flags, Writer print) {
  const Call& call = *flags.call;
  const Pipeline::Options options = PipelineOptionsOf(flags);
  ASSIGN_OR_RETURN(auto baseline, ReadBaseline(flags, options));
  Pipeline pipeline(options);
  ASSIGN_OR_RETURN(const auto summary, call.source(flags, pipeline));
  ASSIGN_OR_RETURN(const auto result, std::move(pipeline).Finish(summary, std::move(baseline)));

  if (call.layout == Layout::kScrape) {
    print(ScrapeOf(result, options.filter.selection));
  } else {
    flags.format->write(result, Terminal::OfStandardOutput(), print);
  }
  if (!summary.failure.ok()) return summary.failure;
  if (!flags.format->judges) return kExitOk;
  if (result.has_warning) return kExitWarning;
  return result.has_unknown && flags.strict ? kExitUnknown : kExitOk;
}

absl::StatusOr<int> Record(const Flags& flags, Writer print) {
  ASSIGN_OR_RETURN(const auto startup, StartUp(flags));
  ASSIGN_OR_RETURN(auto recording, ReadLive(flags, startup));
  LogMissingObjects(recording);
  using enum Recording::Scope;
  recording.KeepOnly(flags.filter.narrowing.container.empty() ? kNamespaces : kWorkloads,
                     [&](const Identity& identity) { return flags.filter.Admits(identity); });
  // That is no error: of a fleet's nodes, many run no pod of a namespace.
  if (const absl::Status status = flags.filter.NothingMatches("on this node");
      recording.containers.empty() && !status.ok())
    Log(status.message());

  const std::string text = EncodeRecording(recording);
  if (!startup.record_file) {
    print(text);
  } else if (auto status = startup.record_file->Replace(text); !status.ok()) {
    return status;
  }
  return kExitOk;
}

}  // namespace cpulens
