// --audit.
#include <absl/strings/str_cat.h>

#include <algorithm>

#include "cli/commands.h"
#include "host/log.h"
#include "model/phrases.h"
#include "pipeline/tally.h"
#include "runtimes/kinds.h"
#include "scenario/explain.h"
#include "sources/recordings.h"

namespace cpulens {
namespace {

Fleet ReadFleet(const Flags& flags) {
  // All containers of a recording are on one node.
  Question question{.change = flags.what_if};
  NodeTraits modelled;
  const auto judge = [&](const ContainerFacts& facts, const NodeTraits& traits, bool with_fixes) {
    if (traits != modelled) question.node = NodeModel(modelled = traits);
    question.with_fixes = with_fixes;
    return Explain(facts, question);
  };
  Tally tally({judge, flags.slot_size, flags.what_if.has_value()});
  const Omissions left_out =
      ReadRecordings(flags.inputs, DecodeDetails, [&](const RecordingSource& source, Recording recording) {
        std::erase_if(recording.containers, [&](const Recording::Container& container) {
          const ContainerFacts& facts = container.facts;
          return !flags.Admit(facts.identity) ||
                 (!flags.workload.empty() && !NamesWorkload(flags.workload, facts.identity, facts.manifest.workload));
        });
        tally.Add(source, std::move(recording));
      });
  Fleet fleet = std::move(tally).Finish();
  fleet.missing.insert(fleet.missing.begin(), left_out.missing.begin(), left_out.missing.end());
  for (const Missing& superseded : fleet.superseded) Log(Describe(superseded));
  if (left_out.unlisted > 0)
    Log(absl::StrCat("an index leaves out ", Counted(static_cast<double>(left_out.unlisted), "container"),
                     " of pods that it does not list"));
  return fleet;
}

absl::Status ExplainNoRows(const Flags& flags, const Fleet& fleet) {
  if (flags.workload.empty()) return fleet.nodes.empty() ? absl::OkStatus() : flags.NothingMatches("of the recordings");
  return absl::NotFoundError(absl::StrCat("no recording has a running container of \"", Sanitize(flags.workload), "\"",
                                          flags.narrowing.container.empty() ? "" : " by that name"));
}

void PrintFleet(const Flags& flags, const Fleet& fleet, Writer print) {
  switch (flags.output) {
    case Flags::Output::kText:
      return print(AuditReport(fleet, Terminal::OfStandardOutput()));
    case Flags::Output::kJson:
      return JsonAudit(fleet, print);
    case Flags::Output::kMarkdown:
      return print(MarkdownAudit(fleet));
    case Flags::Output::kPatch:
      return print(PatchReport(fleet));
  }
}

}  // namespace

absl::StatusOr<int> ReportAudit(const Flags& flags, Writer print) {
  Fleet fleet = ReadFleet(flags);
  if (auto status = fleet.rows.empty() ? ExplainNoRows(flags, fleet) : absl::OkStatus(); !status.ok()) {
    for (const Missing& missing : fleet.missing) Log(Describe(missing));
    return status;
  }
  if (flags.selection.findings_only)
    std::erase_if(fleet.rows, [](const FleetRow& row) { return row.findings.empty(); });
  PrintFleet(flags, fleet, print);
  if (fleet.nodes.empty()) {
    if (!fleet.missing.empty()) Log(Describe(fleet.missing.front()));
    return absl::DataLossError("there is no recording that can be used");
  }
  const auto any_row = [&](bool (*holds)(const FleetRow&)) {
    return std::any_of(fleet.rows.begin(), fleet.rows.end(), holds);
  };
  const bool node_warning =
      flags.workload.empty() && std::any_of(fleet.nodes.begin(), fleet.nodes.end(),
                                            [](const FleetNode& node) { return HasWarning(node.report.findings); });
  return ExitStatus(flags, node_warning || any_row([](const FleetRow& row) { return row.HasWarning(); }),
                    !fleet.missing.empty() || any_row([](const FleetRow& row) { return row.unknown > 0; }));
}

}  // namespace cpulens
