// --inspect, --list and --once, of a node or its recording.
#include <absl/strings/str_cat.h>

#include <algorithm>

#include "cli/commands.h"
#include "cli/replay.h"
#include "diagnosis/node_account.h"
#include "exporter/scrape.h"
#include "host/log.h"
#include "model/harm.h"
#include "model/phrases.h"
#include "scenario/explain.h"

namespace cpulens {
namespace {

absl::StatusOr<Recording> ReadFacts(const Flags& flags) {
  if (!flags.replay.empty()) return ReadReplay(flags);
  const auto startup = StartUp(flags);
  if (!startup.ok()) return startup.status();
  return ReadNode(flags, *startup);
}

// A scrape and the table of --list show no fix. From inside, --list explains too.
Snapshot JudgeRecording(const Flags& flags, const Recording& recording) {
  const bool with_fixes = flags.mode == Flags::Mode::kInspect || flags.output == Flags::Output::kJson ||
                          flags.output == Flags::Output::kPatch ||
                          (!recording.containers.empty() && recording.containers[0].facts.from_inside);
  const Question question{NodeModel(recording.traits), flags.what_if, with_fixes};
  Snapshot snapshot{
      .time = recording.time, .node = DiagnoseNode(recording.node, flags.slot_size), .health = recording.health};
  for (const Recording::Container& container : recording.containers) {
    if (!flags.narrowing.Admits(container.facts.identity)) continue;
    snapshot.containers.push_back({std::make_shared<const ContainerReport>(Explain(container.facts, question)),
                                   container.counters, container.load});
  }
  return snapshot;
}

// The plugin goes by this line to try again as that user.
void SayWhoIsOutOfReach(const Snapshot& snapshot) {
  for (const Snapshot::Container& entry : snapshot.containers) {
    const ContainerReport& container = *entry.report;
    if (!container.from_inside || container.limits) continue;
    for (const Problem& problem : container.problems)
      Log(absl::StrCat(FullName(container.identity), ": ", problem.text));
  }
}

// One set of namespace filters serves all nodes, and some run none of those namespaces, so that is no error.
absl::Status CheckFilters(const Flags& flags, const Snapshot& narrowed) {
  const auto admitted = [&](const Snapshot::Container& container) { return flags.Admit(container.report->identity); };
  if (std::any_of(narrowed.containers.begin(), narrowed.containers.end(), admitted)) return absl::OkStatus();
  absl::Status status = flags.NothingMatches("on this node");
  if (narrowed.containers.empty() && !flags.narrowing.Admits({})) return status;
  if (!status.ok()) Log(status.message());
  return absl::OkStatus();
}

// The order of names stays among equals.
void SortWorstFirst(std::vector<Snapshot::Container>& containers) {
  std::stable_sort(containers.begin(), containers.end(), [](const auto& a, const auto& b) {
    return std::is_gt(CompareHarm(HarmOf(*a.report, a.load), HarmOf(*b.report, b.load)));
  });
}

std::string Render(const Flags& flags, const Snapshot& snapshot) {
  if (flags.output == Flags::Output::kJson) return JsonReport(snapshot);
  if (flags.output == Flags::Output::kPatch) return PatchReport(snapshot);
  if (flags.mode == Flags::Mode::kInspect) return ForPeople(flags, InspectReport, snapshot);
  return flags.output == Flags::Output::kMarkdown ? MarkdownList(snapshot)
                                                  : ListReport(snapshot, Terminal::OfStandardOutput());
}

}  // namespace

absl::StatusOr<int> ReportOnce(const Flags& flags, Writer print) {
  const auto recording = ReadFacts(flags);
  if (!recording.ok()) return recording.status();
  Snapshot snapshot = JudgeRecording(flags, *recording);
  const bool inspect = flags.mode == Flags::Mode::kInspect;
  for (const std::string& missing : snapshot.node.missing) Log(absl::StrCat("--kube-objects lacks ", missing));
  SayWhoIsOutOfReach(snapshot);
  if (inspect && snapshot.containers.empty()) {
    return absl::NotFoundError(absl::StrCat(
        "\"", flags.target, "\" runs no workload: it is a pause container, is still starting, or has ended"));
  }

  if (auto status = inspect ? absl::OkStatus() : CheckFilters(flags, snapshot); !status.ok()) return status;
  // A scrape counts the containers that the selection leaves out too.
  if (flags.mode == Flags::Mode::kOnce) print(ScrapeRenderer(flags.selection).Render(snapshot));
  if (!inspect) {
    std::erase_if(snapshot.containers,
                  [&](const auto& container) { return !flags.selection.Admits(*container.report); });
  }
  if (flags.mode != Flags::Mode::kOnce) {
    SortWorstFirst(snapshot.containers);
    print(Render(flags, snapshot));
  }
  const bool warning = (!inspect && HasWarning(snapshot.node.findings)) ||
                       std::any_of(snapshot.containers.begin(), snapshot.containers.end(),
                                   [](const auto& container) { return HasWarning(container.report->findings); });
  const bool unknown =
      !recording->faults.empty() || std::any_of(snapshot.containers.begin(), snapshot.containers.end(),
                                                [](const auto& container) { return container.report->HasUnknown(); });
  return ExitStatus(flags, warning, unknown);
}

}  // namespace cpulens
