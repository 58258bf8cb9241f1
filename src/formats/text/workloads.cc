// --audit for people.
#include <absl/algorithm/container.h>

#include "formats/fix_text.h"
#include "formats/text/blocks.h"
#include "formats/text/terminal.h"
#include "formats/text/text.h"
#include "model/phrases.h"

namespace cpulens {
namespace {

constexpr size_t kAuditWidth = 160;

// "2", "8-36", "2/?". `lacking` stands for replicas without a value.
std::string SpreadCell(const Spread& spread, const char* lacking) {
  if (!spread.some_have) return spread.some_lack ? lacking : "?";
  return absl::StrCat(spread.least, spread.least == spread.most ? "" : absl::StrCat("-", spread.most),
                      spread.some_lack ? absl::StrCat("/", lacking) : "");
}

std::string RowFindingsCell(const WorkloadRow& row, const Terminal& terminal) {
  const auto share = [&](int replicas) {
    return replicas == row.replicas ? "" : absl::StrCat(":", replicas, "/", row.replicas);
  };
  std::vector<std::string> words;
  words.reserve(row.unread.size() + row.findings.size());
  for (const auto& [state, replicas] : row.unread)
    words.push_back(absl::StrCat("[", Name(state), share(replicas), "]"));
  std::set<std::string> kinds;
  for (const WorkloadRow::Found& found : row.findings) {
    const Finding& finding = found.finding();
    if (!kinds.insert(finding.name()).second) continue;
    const bool comes = row.what_if && row.what_if->added.contains(finding.name());
    words.push_back(KindInTable(finding, comes, terminal) + share(found.replicas));
  }
  if (row.what_if) {
    for (const std::string& kind : row.what_if->removed) words.push_back("-" + kind);
  }
  return absl::StrJoin(words, "\n");
}

std::vector<std::string> FixNotes(const WorkloadRow& row, const char* lead) {
  std::vector<std::string> notes;
  for (const WorkloadRow::Found& found : row.findings) {
    if (!found.finding().warns()) continue;
    std::string note = lead + FixSummary(found.finding().fix);
    if (absl::c_count(notes, note) == 0) notes.push_back(std::move(note));
  }
  return notes;
}

std::vector<std::string> WorkloadCells(const WorkloadRow& row, const Terminal& terminal) {
  std::vector<std::string> runtimes;
  std::vector<std::string> counts;
  for (const WorkloadRow::Program& program : row.runtimes) {
    runtimes.push_back(absl::StrCat(program.name, program.version.empty() ? "" : " ", program.version));
    counts.push_back(absl::StrCat(program.before == program.cpus ? "" : SpreadCell(program.before, "?") + "->",
                                  SpreadCell(program.cpus, "?")));
  }
  const char* nothing = row.unread.empty() ? "-" : "?";
  const std::vector<std::string> load = LoadCells(row.load);
  return {row.workload.empty() ? "-" : absl::StrCat(row.pod_namespace, "/", row.workload),
          row.container,
          absl::StrCat(row.replicas),
          runtimes.empty() ? nothing : absl::StrJoin(runtimes, "\n"),
          counts.empty() ? nothing : absl::StrJoin(counts, "\n"),
          SpreadCell(row.limit, "-"),
          load[0],
          load[1],
          HarmCell(row.harm),
          RowFindingsCell(row, terminal)};
}

// With a what-if: those that change, and those of which that cannot be told.
bool IsInTable(const WorkloadRow& row) { return !row.what_if || row.harm.changes || row.unknown > 0; }

}  // namespace

Table WorkloadTable(const Result& result, const Terminal& terminal, const char* fix_lead) {
  Table table{{"WORKLOAD", "CONTAINER", "PODS", "RUNTIME", "COUNT", "LIMIT", "USED", "THROT", "HARM", "FINDINGS"},
              "FIX"};
  for (const WorkloadRow& row : result.workloads) {
    if (IsInTable(row)) table.rows.push_back({WorkloadCells(row, terminal), FixNotes(row, fix_lead)});
  }
  return table;
}

Table NodeTable(const Result& result, const Terminal& terminal) {
  const auto amount = [](std::optional<Millicpus> cpus) { return cpus ? absl::StrCat(ToCpus(*cpus)) : "?"; };
  const bool with_slots = result.nodes.front().report.slot_size.has_value();
  Table table{{"NODE", "CGROUP", "CPUS", "ALLOCATABLE", "REQUESTED", "LIMITED", "EXCLUSIVE", "WARNED", "RECORDED"}};
  if (with_slots) table.titles.emplace_back("FREE/SLOTS");
  for (const Result::Node& node : result.nodes) {
    const NodeReport& report = node.report;
    Table::Row& row = table.rows.emplace_back(
        Table::Row{{report.name.empty() ? "?" : report.name, Name(report.cgroup), absl::StrCat(report.online_cpus),
                    amount(report.allocatable), amount(report.requested), amount(report.limited),
                    CountOrUnknown(report.exclusive_cpus, "?"), absl::StrCat(node.with_warnings, "/", node.containers),
                    absl::FormatTime("%Y-%m-%dT%H:%MZ", node.time, absl::UTCTimeZone())}});
    if (with_slots)
      row.cells.push_back(absl::StrCat(CountOrUnknown(report.free_slots, "?"), "/", CountOrUnknown(report.slots, "?")));
    for (const Finding& finding : report.findings) {
      row.notes.push_back(absl::StrCat(PaintKind(finding, terminal), ": ", finding.why, " ", FixSummary(finding.fix)));
      table.notes_title = "FINDINGS";
    }
  }
  return table;
}

std::string WorkloadSummary(const Result& result) {
  const auto count = [&](bool (*holds)(const WorkloadRow&)) { return absl::c_count_if(result.workloads, holds); };
  const std::string all = Counted(static_cast<double>(result.workloads.size()), "row");
  std::string text =
      absl::StrCat(Counted(static_cast<double>(result.nodes.size()), "node"),
                   result.gaps.missing.empty() ? "" : absl::StrCat(", ", result.gaps.missing.size(), " missing"), ". ");
  if (result.workloads.empty()) return text + "No containers found.";
  if (result.what_if) {
    absl::StrAppend(&text, count([](const WorkloadRow& row) { return row.harm.changes; }), " of ", all,
                    " would change (+ comes, - goes).");
  } else {
    absl::StrAppend(&text, all, ", ", count([](const WorkloadRow& row) { return row.HasWarning(); }),
                    " with warnings.");
  }
  return text +
         " Findings in brackets are information; ? is unknown. THROT is the share of periods throttled. HARM is "
         "throttled time and idle paid-for CPUs, in CPUs; it and USED are sums over the pods.";
}

std::string WorkloadsText(const Result& result, const Terminal& terminal) {
  std::string out;
  if (const Table table = WorkloadTable(result, terminal, "fix: "); !table.rows.empty())
    absl::StrAppend(&out, FitTable(table, terminal, kAuditWidth), "\n");
  if (!result.nodes.empty()) absl::StrAppend(&out, FitTable(NodeTable(result, terminal), terminal, kAuditWidth), "\n");
  if (!result.gaps.missing.empty()) absl::StrAppend(&out, terminal.Paint(Terminal::Style::kBold, "Missing"), "\n");
  for (const Missing& missing : result.gaps.missing) out += terminal.Wrap("  ", Describe(missing));
  absl::StrAppend(&out, result.gaps.missing.empty() ? "" : "\n", terminal.Wrap("", WorkloadSummary(result)));
  const auto worst =
      absl::c_find_if(result.workloads, [](const WorkloadRow& row) { return IsInTable(row) && row.HasWarning(); });
  if (worst == result.workloads.end()) return out;
  return absl::StrCat(out, result.what_if ? "For the reason, add the same --what-if to: " : "For the reason: ",
                      InspectCommand({worst->pod_namespace, worst->findings[0].pod, worst->container}),
                      "\nFor all fixes in full: -o patch\n");
}

}  // namespace cpulens
