// --inspect, --list and --once.
#include <absl/strings/str_cat.h>

#include <algorithm>

#include "agent/commands.h"
#include "agent/reports.h"
#include "agent/state_file.h"
#include "agent/target.h"
#include "agent/tracker.h"
#include "agent/waiting.h"
#include "exporter/scrape.h"
#include "kube/client.h"

namespace cpulens {
namespace {

// The keys of the containers that --inspect is about. Needs no probe.
absl::StatusOr<std::set<uint64_t>> FindTargets(const Tracker& tracker, const std::string& target) {
  std::vector<Candidate> candidates;
  std::vector<uint64_t> keys;
  for (const auto& [path, container] : tracker.containers()) {
    if (!container.has_processes() && !container.named() && !container.listed()) continue;
    Candidate& candidate = candidates.emplace_back(Candidate{container.identity(), {}});
    for (const ProcessGroup& group : container.cgroup().groups)
      candidate.pids.insert(candidate.pids.end(), group.pids.begin(), group.pids.end());
    keys.push_back(container.key());
  }
  const auto found = ResolveTarget(target, candidates);
  if (!found.ok()) return found.status();
  std::set<uint64_t> targets;
  for (const size_t index : *found) targets.insert(keys[index]);
  return targets;
}

std::optional<ApiHealth> AskTheApi(const Flags& flags, Tracker& tracker) {
  if (!flags.api) return std::nullopt;
  ApiConfig config = *flags.api;
  config.node_name = tracker.node_name();
  // --inspect needs the owner of one pod only. Without log links the target cannot be told yet, and all are fetched.
  std::set<std::string> wanted;
  if (const auto targets = FindTargets(tracker, flags.target); flags.mode == Flags::Mode::kInspect && targets.ok()) {
    for (const auto& [path, container] : tracker.containers()) {
      if (targets->contains(container.key()) && container.named()) wanted.insert(container.identity().pod);
    }
  }
  ApiState state = FetchOnce(config, [&](const Pod& pod) { return wanted.empty() || wanted.contains(pod.name); });
  tracker.SetCluster(std::move(state.cluster));
  return state.health;
}

void ApplyWhatIf(const WhatIf& change, Tracker& tracker, Snapshot& snapshot) {
  // Containers that do not show their formula are taken to have that of most which do.
  int quadratic_lead = 0;
  for (const auto& [path, container] : tracker.containers()) {
    if (const auto formula = FormulaInUse(container.Facts()))
      quadratic_lead += formula == WeightFormula::kQuadratic ? 1 : -1;
  }
  const WeightFormula usual = quadratic_lead > 0 ? WeightFormula::kQuadratic : WeightFormula::kLinear;
  const std::vector<Tracked*> listed = tracker.Listed();
  for (size_t i = 0; i < listed.size(); ++i) {
    snapshot.containers[i].report =
        std::make_shared<const ContainerReport>(DiagnoseWhatIf(listed[i]->Facts(), change, usual));
  }
}

// Worst first; the order of names stays within each rank.
void SortForPeople(std::vector<Snapshot::Container>& containers) {
  const auto rank = [](const Snapshot::Container& container) {
    const ContainerReport& report = *container.report;
    const auto warnings = std::count_if(report.findings.begin(), report.findings.end(),
                                        [](const Finding& finding) { return finding.severity == Severity::kWarning; });
    return std::tuple(warnings, report.state != State::kOk, !report.findings.empty());
  };
  std::stable_sort(containers.begin(), containers.end(),
                   [&](const auto& a, const auto& b) { return rank(a) > rank(b); });
}

}  // namespace

absl::StatusOr<int> ReportOnce(const Flags& flags, std::string& out) {
  const auto opened = Node::Open(flags, false);
  if (!opened.ok()) return opened.status();
  Node& node = **opened;
  Tracker tracker(node, flags, StateFile(flags.state_dir, node.boot_id).Read(true));
  tracker.Rescan();
  tracker.SetCluster(node.objects);
  const auto api = AskTheApi(flags, tracker);

  const bool inspect = flags.mode == Flags::Mode::kInspect;
  const auto targets = inspect ? FindTargets(tracker, flags.target) : std::set<uint64_t>();
  if (!targets.ok()) return targets.status();
  const auto is_wanted = [&](const Tracked& container) { return !inspect || targets->contains(container.key()); };
  for (tracker.Probe(is_wanted); tracker.probing(); tracker.Probe(is_wanted)) {
    WaitForInput(node.readers->descriptors(), node.readers->patience());
  }

  Snapshot snapshot = tracker.MakeSnapshot();
  snapshot.health.api = api;
  if (flags.what_if) ApplyWhatIf(*flags.what_if, tracker, snapshot);
  const std::vector<Tracked*> listed = tracker.Listed();
  std::vector<Snapshot::Container> shown;
  for (size_t i = 0; i < listed.size(); ++i) {
    if (inspect ? is_wanted(*listed[i]) : flags.selection.Admits(*snapshot.containers[i].report))
      shown.push_back(snapshot.containers[i]);
  }
  if (inspect && shown.empty()) {
    return absl::NotFoundError(absl::StrCat(
        "\"", flags.target, "\" runs no workload: it is a pause container, is still starting, or has ended"));
  }
  const bool warning = (!inspect && HasWarning(snapshot.node.findings)) ||
                       std::any_of(shown.begin(), shown.end(),
                                   [](const auto& container) { return HasWarning(container.report->findings); });

  if (flags.mode == Flags::Mode::kOnce) {
    out += ScrapeRenderer(flags.selection).Render(snapshot);
  } else {
    snapshot.containers = std::move(shown);
    SortForPeople(snapshot.containers);
    const Terminal terminal = Terminal::OfStandardOutput();
    if (flags.json) {
      out += JsonReport(snapshot);
    } else {
      out += inspect ? InspectReport(snapshot, terminal) : ListReport(snapshot, terminal);
    }
  }
  return warning ? kExitWarning : kExitOk;
}

}  // namespace cpulens
