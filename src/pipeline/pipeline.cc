#include "pipeline/pipeline.h"

#include "diagnosis/node_account.h"
#include "host/log.h"
#include "model/phrases.h"
#include "pipeline/baseline.h"
#include "pipeline/rollouts.h"
#include "pipeline/window.h"
#include "scenario/forecast.h"

namespace cpulens {

void Pipeline::TakeNode(const RecordingSource& source, Recording recording) {
  const Filter& filter = options_.filter;
  const bool by_workload = options_.ranking == Ranking::kWorstWorkloadFirst;
  any_facts_ = true;
  result_.has_unknown = result_.has_unknown || !recording.faults.empty();
  recording.KeepPast(filter.since);
  std::erase_if(recording.containers, [&](const Recording::Container& one) {
    return !filter.Names(one.facts) || (by_workload && !filter.Admits(one.facts.identity));
  });
  Result::Node node{DiagnoseNode(recording.node, options_.slot_size), recording.release, recording.time,
                    recording.coverage};
  if (by_workload) return workloads_.Add(source, std::move(node), std::move(recording));

  result_.nodes.push_back(std::move(node));
  result_.health = recording.health;
  JudgeContainers(std::move(recording));
}

void Pipeline::JudgeContainers(Recording recording) {
  const bool in_window = options_.filter.since.has_value();
  Question question{NodeModel(recording.traits), options_.change};
  std::vector<Result::Container> judged;
  std::vector<Verdict> verdicts;
  std::vector<std::string> rows;
  for (Recording::Container& container : recording.containers) {
    const WindowSummary window{in_window ? JudgeByHistory(container) : std::nullopt};
    auto& [facts, counters, load, pids, past] = container;
    question.with_fixes = options_.with_fixes || facts.from_inside;  // From inside, --list explains too.
    auto report = std::make_shared<ContainerReport>(Explain(facts, question));
    if (const auto trace = recording.traces.find(facts.cgroup_path); trace != recording.traces.end())
      report->forecast = std::make_shared<const Forecast>(MakeForecast(trace->second, load, *report, options_.change));
    if (in_window) {
      NoteRun(container, verdicts.emplace_back(VerdictOf(*report)));
      rows.push_back(RowOf(facts, recording.node.name));
    }
    judged.push_back({{std::move(report), counters, load}, std::nullopt, std::move(past), window});
  }
  if (in_window) FollowRollouts(verdicts, rows, judged);
  for (Result::Container& container : judged) {
    const bool in_namespaces = options_.filter.Admits(container.report->identity);
    Keep(std::move(container), in_namespaces);
  }
}

// The source has applied the filter's namespaces, since an object that states none may come to run in any.
void Pipeline::TakeDescribed(const DescribedContainer& container) {
  any_facts_ = true;
  if (!Narrowing{.container = options_.filter.narrowing.container}.Admits(container.facts.identity)) return;
  any_admitted_ = true;
  std::optional<InManifest> written = container.in_manifest;
  // A change can give it a limit.
  const auto cannot_tell = [&](const Doubt& doubt, std::string reason) {
    if (written && (doubt.matters || options_.change)) {
      result_.gaps.unknown.push_back({written->source, written->subject, std::move(reason), doubt.advice,
                                      container.facts.manifest.image, doubt.pattern});
    } else if (written) {
      written->not_known = std::move(reason);
    }
  };
  if (container.unknown) cannot_tell(*container.unknown, container.unknown->reason);
  if (!container.facts.limits) return;
  auto report = std::make_shared<const ContainerReport>(
      Explain(container.facts, {container.node, options_.change}, container.own_file ? &*container.own_file : nullptr));
  for (size_t i = 0; i < container.doubts.size(); ++i) {
    const RuntimeReport& runtime = report->runtimes[i];
    const Doubt& doubt = container.doubts[i];
    if (runtime.cpus()) continue;
    cannot_tell(doubt, absl::StrCat("the count of ", runtime.title, " is not known. ",
                                    doubt.reason.empty() ? runtime.Reason() : doubt.reason + "."));
  }
  Keep({{std::move(report)}, std::move(written)}, true);
}

void Pipeline::Keep(Result::Container container, bool in_namespaces) {
  any_admitted_ = any_admitted_ || in_namespaces;
  const bool hidden = options_.filter.selection.findings_only && container.report->findings.empty();
  (in_namespaces && !hidden ? result_.containers : result_.unselected).push_back(std::move(container));
}

absl::Status Pipeline::CheckMatches(const SourceSummary& summary) const {
  const Filter& filter = options_.filter;
  const bool had_nothing = !any_facts_ && !summary.filtered && filter.workload.empty();
  if (any_admitted_ || !result_.workloads.empty() || had_nothing || options_.may_be_empty) return absl::OkStatus();
  absl::Status status = filter.NothingMatches(summary.where);
  // One set of namespace patterns serves all nodes, and some run none of those namespaces, so that is no error.
  const bool of_one_node = options_.layout == Layout::kList || options_.layout == Layout::kScrape;
  const bool name_is_wrong = result_.unselected.empty() && !filter.narrowing.Admits({});
  if (status.ok() || !of_one_node || name_is_wrong) return status;
  Log(status.message());
  return absl::OkStatus();
}

// Works out what the exit status goes by. A node's findings count unless one pod or workload was asked for.
void Pipeline::Conclude() {
  const auto note = [&](bool warning, bool unknown) {
    result_.has_warning = result_.has_warning || warning;
    result_.has_unknown = result_.has_unknown || unknown;
  };
  const bool of_nodes = !options_.filter.target && !result_.of_one_workload;
  for (const Result::Node& node : result_.nodes) note(of_nodes && HasWarning(node.report.findings), false);
  for (const Result::Container& one : result_.containers)
    note(one.HasNewWarning(), !one.in_manifest && one.report->HasUnknown());
  for (const WorkloadRow& row : result_.workloads) note(row.HasWarning(), row.unknown > 0);
  note(false, !result_.gaps.missing.empty() || !result_.gaps.unknown.empty());
}

absl::StatusOr<Result> Pipeline::Finish(const SourceSummary& summary, Baseline baseline) && {
  result_.layout = options_.layout;
  result_.since = options_.filter.since;
  result_.what_if = options_.change.has_value();
  const std::vector<Remark> unknown = std::exchange(result_.gaps, summary.gaps).unknown;
  result_.gaps.unknown.insert(result_.gaps.unknown.end(), unknown.begin(), unknown.end());
  result_.of_one_workload = !options_.filter.workload.empty();
  std::move(workloads_).Finish(result_);
  if (options_.is_baseline) return std::move(result_);
  if (auto status = CheckMatches(summary); !status.ok()) {
    for (const Missing& missing : result_.gaps.missing) Log(Describe(missing));
    if (result_.since) Log(DescribeCoverage(result_));
    return status;
  }
  if (auto* earlier = std::get_if<Result>(&baseline)) CompareWithBaseline(std::move(*earlier), result_);
  if (auto* known = std::get_if<KnownWarnings>(&baseline)) std::move(*known).Mark(result_);
  if (options_.filter.selection.findings_only) {
    const auto is_healthy = [](const WorkloadRow& row) {
      return row.findings.empty() && (!row.baseline || row.baseline->removed.empty());
    };
    std::erase_if(result_.workloads, is_healthy);
    if (result_.baseline) std::erase_if(result_.baseline->gone, is_healthy);
  }

  // The order of names stays among equals.
  absl::c_stable_sort(result_.workloads,
                      [](const auto& a, const auto& b) { return std::is_gt(CompareHarm(a.harm, b.harm)); });
  if (options_.ranking == Ranking::kWorstContainerFirst) {
    absl::c_stable_sort(result_.containers, [](const auto& a, const auto& b) {
      return std::is_gt(CompareHarm(HarmOf(*a.report, a.load), HarmOf(*b.report, b.load)));
    });
  }
  Conclude();
  return std::move(result_);
}

}  // namespace cpulens
