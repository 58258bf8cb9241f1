#include "formats/html/rows.h"

#include <algorithm>

#include "formats/fix_text.h"
#include "formats/html/charts.h"
#include "formats/patch/patch.h"
#include "formats/text/blocks.h"
#include "formats/text/load_text.h"
#include "formats/text/text.h"
#include "formats/text/window_text.h"

namespace cpulens {
namespace {

struct RowDetails {
  Harm::Standing standing = Harm::Standing::kHealthy;
  bool has_unknown = false;
  Html findings;
  std::string patch;
  Html pictures;
  std::string facts;  // As the text report has them.
};

Html CellsHtml(const std::vector<std::string>& cells, const char* tag) {
  Html html;
  for (const std::string& cell : cells) html += Html::Text(cell).In(tag);
  return html;
}

Html FixHtml(const Fix& fix) {
  Html html;
  std::string pasted;
  const auto end_pasted = [&] {
    if (!pasted.empty()) html += Html::Text(std::exchange(pasted, "")).In("pre");
  };
  for (const FixLine& line : WordFix(fix)) {
    if (line.verbatim) {
      absl::StrAppend(&pasted, line.text, "\n");
    } else {
      end_pasted();
      html += Html::Text(line.text).In("p");
    }
  }
  end_pasted();
  return html;
}

Html FindingHtml(const Finding& finding, const std::string& confirm) {
  const std::string title =
      absl::StrCat(Name(finding.severity), ": ", finding.name(), finding.ignored ? " (ignored)" : "");
  Html html = Html::Text(title).In(finding.warns() ? "h3 class=warning" : "h3 class=info");
  html += Html::Text(finding.why).In("p") + Html::Text("Fix").In("h4") + FixHtml(finding.fix);
  if (!confirm.empty()) html += (Html::Text("Confirm with ") + Html::Text(confirm).In("code")).In("p");
  return html;
}

std::optional<double> MostOf(const Spread& spread) {
  return spread.some_have ? std::optional(spread.most) : std::nullopt;
}

ChartPoint FiguresOf(const WorkloadRow& row) {
  const Load load = row.load.value_or(Load());
  ChartPoint point{.stalled_ratio = load.stalled_ratio, .limit_cpus = MostOf(row.limit)};
  // It is not known how many of those that have ended ran side by side.
  if (load.usage_cpus && row.ended == 0) point.usage_cpus = *load.usage_cpus / row.replicas;
  for (const WorkloadRow::Program& program : row.runtimes) point.count = std::max(point.count, MostOf(program.cpus));
  return point;
}

ChartPoint FiguresOf(const ContainerReport& container, const std::optional<Load>& load) {
  ChartPoint point{{}, load.value_or(Load()).usage_cpus, load.value_or(Load()).stalled_ratio};
  if (const auto quota = container.limits.value_or(Limits()).EffectiveQuota()) point.limit_cpus = quota->cpus();
  for (const RuntimeReport& runtime : container.runtimes)
    point.count = std::max<std::optional<double>>(point.count, runtime.cpus());
  return point;
}

RowDetails DetailsOf(const WorkloadRow& row) {
  RowDetails details{.standing = row.harm.standing, .has_unknown = row.unknown > 0, .patch = PatchOf(row)};
  for (const WorkloadRow::Found& found : row.findings)
    details.findings += FindingHtml(found.finding(), ConfirmCommand(found, row));
  if (row.window && !row.window->chart.empty()) details.pictures = DrawChart(row.window->chart, *row.window);
  if (row.baseline || details.pictures.empty()) {
    details.pictures +=
        DrawBars(FiguresOf(row), row.baseline ? std::optional(FiguresOf(*row.baseline->row)) : std::nullopt);
  }
  return details;
}

RowDetails DetailsOf(const Result::Container& entry, const Result& result) {
  const ContainerReport& container = *entry.report;
  const bool runs = !result.nodes.empty();
  RowDetails details{.standing = HarmOf(container, entry.load).standing,
                     .has_unknown = MayHideFindings(container),
                     .patch = runs || entry.in_manifest ? PatchOf(entry) : ""};
  for (const Finding& finding : container.findings) {
    details.findings += FindingHtml(
        finding, ConfirmCommand(finding, runs ? &container.identity : nullptr, container.manifest.workload));
  }
  const Chart chart = ChartOf(container, entry.past.load_history);
  if (!chart.empty()) details.pictures = DrawChart(chart, entry.window);
  if (const auto& what_if = container.what_if) {
    details.pictures += DrawBars(FiguresOf(container, std::nullopt), FiguresOf(*what_if->before, entry.load));
  } else if (chart.empty()) {
    details.pictures = DrawBars(FiguresOf(container, entry.load), std::nullopt);
  }
  details.facts = ChainText(entry, result);
  return details;
}

Html RowHtml(const Table::Row& row, size_t rank, const RowDetails& details, bool open) {
  const Html words = details.findings.empty() ? Html::Text(NoFindings(details.has_unknown)).In("p") : details.findings;
  Html beside = details.pictures;
  if (!details.patch.empty()) beside += Html::Text("Patch").In("h4") + Html::Text(details.patch).In("pre class=patch");
  Html body = (words.In("div") + beside.In("div")).In("div class=columns");
  if (!details.facts.empty()) body += Html::Text(details.facts).In("pre");
  const Html summary = Html::Text(row.notes.empty() ? "details" : absl::StrJoin(row.notes, "\n")).In("summary");
  const Html more = (summary + body).In(open ? "details open" : "details");
  const char* tag = details.standing == Harm::Standing::kWarning ? "tbody class=warns" : "tbody";
  return ((Html::Text(absl::StrCat(rank)).In("td") + CellsHtml(row.cells, "td")).In("tr") +
          (Html().In("td") + more.In(absl::StrCat("td colspan=", row.cells.size()))).In("tr"))
      .In(tag);
}

}  // namespace

void WriteRanking(const Result& result, Writer write) {
  const bool of_workloads = result.layout == Layout::kWorkloads;
  const Table table = of_workloads ? WorkloadTable(result, {}, "fix: ") : WideContainerTable(result);
  if (table.rows.empty()) return;
  const bool open = table.rows.size() == 1 || result.layout == Layout::kExplanation;
  write("<div class=scrolls><table id=ranking>");
  write((Html::Text("#").In("th") + CellsHtml(table.titles, "th")).In("tr").In("thead").markup());
  for (size_t i = 0; i < table.rows.size(); ++i) {
    const Table::Row& row = table.rows[i];
    const RowDetails details =
        of_workloads ? DetailsOf(result.workloads[row.source]) : DetailsOf(result.containers[row.source], result);
    write(RowHtml(row, i + 1, details, open).markup() + "\n");
  }
  write("</table></div>\n");
}

Html PlainTable(const Table& table) {
  Html rows = CellsHtml(table.titles, "th").In("tr");
  for (const Table::Row& row : table.rows) {
    rows += CellsHtml(row.cells, "td").In("tr");
    for (const std::string& note : row.notes)
      rows += Html::Text(note).In(absl::StrCat("td class=note colspan=", row.cells.size())).In("tr");
  }
  return rows.In("table class=plain").In("div class=scrolls");
}

}  // namespace cpulens
