// -o markdown: the list and the audit as tables, and any other report as its text in a block.
#include <absl/algorithm/container.h>

#include "formats/format.h"
#include "formats/text/text.h"

namespace cpulens {
namespace {

// One line, which no renderer takes for markup, a link or a mention.
std::string MarkdownText(string_view text) {
  const auto is_figure = [](char c) { return absl::ascii_isdigit(c) || absl::StrContains(" .,%?-/", c); };
  if (absl::c_all_of(text, is_figure)) return std::string(text);
  // Renderers differ on these inside a code span.
  if (text.find_first_of("`|\\<[") == string_view::npos) return absl::StrCat("`", text, "`");
  std::string escaped;
  for (const char c : text) {
    if (c == '<' || c == '>' || c == '|' || c == '\\') {
      absl::StrAppend(&escaped, "&#", static_cast<int>(c), ";");
    } else {
      absl::StrAppend(&escaped, absl::ascii_ispunct(c) ? "\\" : "", string_view(&c, 1));
    }
  }
  return escaped;
}

std::string MarkdownTable(const Table& table) {
  const auto line = [](const std::vector<std::string>& cells) {
    return absl::StrCat("| ", absl::StrJoin(cells, " | "), " |\n");
  };
  const bool with_notes = !table.notes_title.empty();
  std::vector<std::string> cells = table.titles;
  if (with_notes) cells.push_back(table.notes_title);
  std::string out = line(cells) + line(std::vector<std::string>(cells.size(), "---"));
  for (const Table::Row& row : table.rows) {
    cells.clear();
    for (const std::string& cell : row.cells) cells.push_back(MarkdownText(absl::StrReplaceAll(cell, {{"\n", ", "}})));
    if (with_notes) cells.push_back(MarkdownText(absl::StrJoin(row.notes, "; ")));
    out += line(cells);
  }
  return out;
}

// Whole lines, as they are.
std::string MarkdownBlock(string_view text) {
  std::string fence = "```";
  while (absl::StrContains(text, fence)) fence += fence;
  return absl::StrCat(fence, "text\n", text, fence, "\n");
}

std::string MarkdownList(const Result& result) {
  const ListParts list = PartsOfList(result, {});
  std::string out = MarkdownBlock(list.node) + "\n";
  if (!list.table.rows.empty()) absl::StrAppend(&out, MarkdownTable(list.table), "\n", list.windows, "\n");
  absl::StrAppend(&out, list.summary, "\n");
  return list.explains ? absl::StrCat(out, "\n", MarkdownBlock(ExplanationText(result, {}))) : out;
}

std::string MarkdownWorkloads(const Result& result) {
  std::string out = absl::StrCat("## Workloads\n\n", WorkloadSummaryWithLegend(result), "\n");
  if (const Table table = WorkloadTable(result, {}, HasOnlyFixNotes(result) ? "" : "fix: "); !table.rows.empty())
    absl::StrAppend(&out, "\n", MarkdownTable(table));
  if (const Table table = NodeTable(result, {}); !table.rows.empty())
    absl::StrAppend(&out, "\n## Nodes\n\n", MarkdownTable(table));
  for (const auto& [title, lines] : AuditLists(result)) {
    absl::StrAppend(&out, "\n## ", title, "\n\n");
    for (const std::string& line : lines) absl::StrAppend(&out, "- ", MarkdownText(line), "\n");
  }
  return out;
}

void WriteMarkdown(const Result& result, const Terminal& /*terminal*/, Writer write) {
  if (result.layout == Layout::kList) return write(MarkdownList(result));
  write(result.layout == Layout::kWorkloads ? MarkdownWorkloads(result) : MarkdownBlock(TextOf(result, {})));
}

}  // namespace

extern const Format kMarkdownFormat = {"markdown", WriteMarkdown};

}  // namespace cpulens
