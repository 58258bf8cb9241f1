// --audit for people.
#include <absl/algorithm/container.h>

#include "formats/fix_text.h"
#include "formats/text/blocks.h"
#include "formats/text/load_text.h"
#include "formats/text/terminal.h"
#include "formats/text/text.h"
#include "formats/text/window_text.h"
#include "model/phrases.h"

namespace cpulens {
namespace {

constexpr size_t kAuditWidth = 160;

std::string ShareOfReplicas(int replicas, const WorkloadRow& row) {
  return replicas == row.replicas ? "" : absl::StrCat(":", replicas, "/", row.replicas);
}

std::string RowFindingsCell(const WorkloadRow& row, const WorkloadRow::Kinds* change, const Terminal& terminal) {
  std::vector<std::string> words;
  words.reserve(row.unread.size() + row.findings.size());
  for (const auto& [state, replicas] : row.unread)
    words.push_back(absl::StrCat("[", Name(state), ShareOfReplicas(replicas, row), "]"));
  std::set<std::string> kinds;
  for (const WorkloadRow::Found& found : row.findings) {
    const Finding& finding = found.finding();
    if (!kinds.insert(finding.name()).second) continue;
    const bool comes = change != nullptr && change->added.contains(finding.name());
    words.push_back(KindInTable(finding, comes, terminal) + ShareOfReplicas(found.replicas, row));
  }
  if (change != nullptr) {
    for (const std::string& kind : change->removed) words.push_back("-" + kind);
  }
  return absl::StrJoin(words, "\n");
}

std::vector<std::string> FixNotes(const WorkloadRow& row, const char* lead) {
  std::vector<std::string> notes;
  for (const WorkloadRow::Found& found : row.findings) {
    if (!found.finding().warns()) continue;
    std::string note = found.superseded ? found.finding().name() + ": only in pods that have been replaced"
                                        : lead + FixSummary(found.finding().fix);
    if (absl::c_count(notes, note) == 0) notes.push_back(std::move(note));
  }
  return notes;
}

LoadCells LoadCellsOf(const WorkloadRow& row) {
  LoadCells cells = CellsOf(row.load, !row.limit.some_have && row.allowed.some_have, row.threads);
  if (row.load && row.load->state > LoadState::kQuiet)
    cells.state += ShareOfReplicas(row.load_states.rbegin()->second, row);
  return cells;
}

// Those between its names and its findings.
std::vector<std::string> FigureCells(const WorkloadRow& row) {
  std::vector<std::string> runtimes;
  std::vector<std::string> counts;
  for (const WorkloadRow::Program& program : row.runtimes) {
    runtimes.push_back(absl::StrCat(program.name, program.version.empty() ? "" : " ", program.version));
    counts.push_back(absl::StrCat(program.before == program.cpus ? "" : SpreadCell(program.before, "?") + "->",
                                  SpreadCell(program.cpus, "?")));
  }
  const char* nothing = row.unread.empty() ? "-" : "?";
  const LoadCells load = LoadCellsOf(row);
  return {absl::StrCat(row.replicas, row.ended > 0 ? absl::StrCat(" (", row.ended, " ended)") : ""),
          runtimes.empty() ? nothing : absl::StrJoin(runtimes, "\n"),
          counts.empty() ? nothing : absl::StrJoin(counts, "\n"),
          SpreadCell(row.limit, "-"),
          load.used,
          load.throttled,
          load.stalled,
          load.state,
          HarmCell(row.harm)};
}

// "6->1", for each line of a cell that differs. A dash beside a figure would read as its sign.
std::string ChangeCell(string_view before, string_view after) {
  const auto named = [](string_view line) { return line == "-" || line.empty() ? "none" : line; };
  std::vector<std::string> lines;
  while (!before.empty() || !after.empty()) {
    const string_view was = TakeUntil(before, '\n');
    const string_view is = TakeUntil(after, '\n');
    lines.push_back(was == is ? std::string(is) : absl::StrCat(named(was), "->", named(is)));
  }
  return absl::StrJoin(lines, "\n");
}

std::string NameOfRow(const WorkloadRow& row) {
  return row.workload.empty() ? "-" : absl::StrCat(row.pod_namespace, "/", row.workload);
}

Table::Row WorkloadTableRow(const WorkloadRow& row, bool compares, const Terminal& terminal, const char* fix_lead) {
  Table::Row line{FigureCells(row), FixNotes(row, fix_lead)};
  const WorkloadRow::Kinds* change = row.what_if.get();
  if (row.baseline) {
    change = row.baseline.get();
    std::ranges::transform(FigureCells(*row.baseline->row), line.cells, line.cells.begin(), ChangeCell);
    if (const auto& reasons = row.baseline->incomparable; !reasons.empty())
      line.notes.insert(line.notes.begin(), "the loads cannot be compared: " + absl::StrJoin(reasons, "; "));
  } else if (compares) {
    line.notes.insert(line.notes.begin(), "new since the baseline");
  }
  if (row.window) {
    const std::vector<std::string> notes = WindowNotes(*row.window, !row.findings.empty(), row.replicas > 1);
    line.notes.insert(line.notes.end(), notes.begin(), notes.end());
  }
  line.cells.insert(line.cells.begin(), {NameOfRow(row), row.container});
  line.cells.push_back(RowFindingsCell(row, change, terminal));
  return line;
}

std::string BaselineSummary(const Result& result, const Result::Baseline& baseline) {
  const auto changed = absl::c_count_if(result.workloads, [](const WorkloadRow& row) { return row.harm.changes; });
  return absl::StrCat(
      " Since the baseline of ", FormatMinute(baseline.time.value_or(absl::UnixEpoch())), ", ", changed,
      " changed in count, limit, state or findings (+ came, - went).",
      baseline.is_earlier ? "" : " The baseline is no older than this audit, so the two may be swapped or the same.");
}

// With a what-if: those that change, and those of which that cannot be told.
bool IsInTable(const WorkloadRow& row) { return !row.what_if || row.harm.changes || row.unknown > 0; }

}  // namespace

bool HasOnlyFixNotes(const Result& result) { return !result.baseline && !result.since; }

Table WorkloadCells(const std::vector<const WorkloadRow*>& rows) {
  Table table{{"WORKLOAD", "CONTAINER", "PODS", "RUNTIME", "COUNT", "LIMIT", "USED", "THROT", "STALL", "STATE", "HARM",
               "FINDINGS"}};
  for (const WorkloadRow* row : rows) table.rows.push_back(WorkloadTableRow(*row, false, {}, ""));
  return table;
}

Table WorkloadTable(const Result& result, const Terminal& terminal, const char* fix_lead) {
  Table table = WorkloadCells({});
  table.notes_title = HasOnlyFixNotes(result) ? "FIX" : "NOTES";
  for (const WorkloadRow& row : result.workloads) {
    if (!IsInTable(row)) continue;
    table.rows.push_back(WorkloadTableRow(row, result.baseline.has_value(), terminal, fix_lead));
    table.rows.back().source = &row - result.workloads.data();
  }
  return table;
}

std::vector<AuditList> AuditLists(const Result& result) {
  AuditList gone{"Gone since the baseline"};
  for (size_t i = 0; result.baseline && i < result.baseline->gone.size(); ++i) {
    const WorkloadRow& row = result.baseline->gone[i];
    gone.lines.push_back(row.workload.empty() ? row.container : absl::StrCat(NameOfRow(row), "/", row.container));
  }
  Abridge(gone.lines);
  AuditList missing{"Missing"};
  for (const Missing& one : result.gaps.missing) missing.lines.push_back(Describe(one));
  std::vector<AuditList> lists = {std::move(gone), std::move(missing)};
  std::erase_if(lists, [](const AuditList& list) { return list.lines.empty(); });
  return lists;
}

std::string WorkloadSummary(const Result& result) {
  const auto count = [&](bool (*holds)(const WorkloadRow&)) { return absl::c_count_if(result.workloads, holds); };
  const std::string all = Counted(static_cast<double>(result.workloads.size()), "row");
  std::string text =
      absl::StrCat(Counted(static_cast<double>(result.nodes.size()), "node"),
                   result.gaps.missing.empty() ? "" : absl::StrCat(", ", result.gaps.missing.size(), " missing"), ". ");
  if (result.workloads.empty()) {
    text += "No containers found.";
  } else if (result.what_if) {
    absl::StrAppend(&text, count([](const WorkloadRow& row) { return row.harm.changes; }), " of ", all,
                    " would change (+ comes, - goes).");
  } else {
    absl::StrAppend(&text, all, ", ", count([](const WorkloadRow& row) { return row.HasWarning(); }),
                    " with warnings.");
  }
  if (result.baseline) text += BaselineSummary(result, *result.baseline);
  return result.since ? absl::StrCat(text, " ", DescribeCoverage(result)) : text;
}

std::string WorkloadSummaryWithLegend(const Result& result) {
  return result.workloads.empty() ? WorkloadSummary(result)
                                  : absl::StrCat(WorkloadSummary(result), " ", kWorkloadLegend);
}

std::string WorkloadsText(const Result& result, const Terminal& terminal) {
  std::string out;
  if (const Table table = WorkloadTable(result, terminal, "fix: "); !table.rows.empty())
    absl::StrAppend(&out, FitTable(table, terminal, kAuditWidth), "\n");
  if (const Table table = NodeTable(result, terminal); !table.rows.empty())
    absl::StrAppend(&out, FitTable(table, terminal, kAuditWidth), "\n");
  for (const auto& [title, lines] : AuditLists(result)) {
    absl::StrAppend(&out, terminal.Paint(Terminal::Style::kBold, title), "\n");
    for (const std::string& line : lines) out += terminal.Wrap("  ", line);
    out += "\n";
  }
  out += terminal.Wrap("", WorkloadSummaryWithLegend(result));
  const auto worst =
      absl::c_find_if(result.workloads, [](const WorkloadRow& row) { return IsInTable(row) && row.HasWarning(); });
  if (worst == result.workloads.end()) return out;
  return absl::StrCat(out, result.what_if ? "For the reason, add the same --what-if to: " : "For the reason: ",
                      InspectCommand({worst->pod_namespace, worst->findings[0].pod, worst->container}),
                      SinceFlag(result), "\nFor all fixes in full: -o patch\n");
}

}  // namespace cpulens
