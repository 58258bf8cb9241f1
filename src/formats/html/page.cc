// -o html: one page that needs no network. Its script only adds sorting, filtering and copying.
#include "formats/format.h"
#include "formats/html/assets.h"
#include "formats/html/rows.h"
#include "formats/text/text.h"
#include "formats/text/window_text.h"
#include "model/phrases.h"

namespace cpulens {
namespace {

constexpr const char* kHead =
    "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
    "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'; "
    "script-src 'unsafe-inline'\">\n"
    "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n";

constexpr const char* kControls =
    "<p id=controls hidden><input type=search placeholder=\"Filter by name, runtime or finding\" aria-label=Filter> "
    "<label><input type=checkbox> only warnings</label> <output></output></p>\n";

std::string SubjectOf(const Result& result) {
  if (result.layout == Layout::kReview) return "manifests";
  if (result.layout == Layout::kPrediction) return result.containers.front().report->runtimes.front().title;
  if (result.layout == Layout::kExplanation && !result.containers.empty()) {
    const ContainerReport& first = *result.containers.front().report;
    const std::string workload = first.manifest.workload.Label();
    return workload.empty() ? PodLabel(first.identity) : absl::StrCat(first.identity.pod_namespace, "/", workload);
  }
  const std::string nodes = result.nodes.size() == 1 ? result.nodes.front().report.name
                                                     : Counted(static_cast<double>(result.nodes.size()), "node");
  return result.baseline ? nodes + ", compared with a baseline" : nodes;
}

Html Paragraph(const std::string& text, const char* tag = "p") {
  return text.empty() ? Html() : Html::Text(text).In(tag);
}

// What stands below the ranking.
Html Remainder(const Result& result) {
  if (result.layout == Layout::kReview) return Html::Text(ReviewSummary(result, {})).In("pre");
  if (result.layout == Layout::kPrediction) return {};
  if (result.layout != Layout::kWorkloads) {
    const ListParts list = PartsOfList(result, {});
    return Paragraph(list.summary, "p class=note") + Html::Text("Node").In("h2") + Html::Text(list.node).In("pre");
  }
  Html html = Paragraph(kWorkloadLegend, "p class=note");
  if (const Table nodes = NodeTable(result, {}); !nodes.rows.empty())
    html += Html::Text("Nodes").In("h2") + PlainTable(nodes);
  for (const auto& [title, lines] : AuditLists(result)) {
    Html items;
    for (const std::string& line : lines) items += Html::Text(line).In("li");
    html += Html::Text(title).In("h2") + items.In("ul");
  }
  return html;
}

void WritePage(const Result& result, const Terminal& /*terminal*/, Writer write) {
  const Html title = Html::Text("cpulens: " + SubjectOf(result));
  const auto time = result.LatestTime();
  const std::string origin =
      absl::StrCat(time ? FormatMinute(*time) + ", " : "", "cpulens " CPULENS_VERSION, SinceFlag(result));
  write(kHead);
  write((title.In("title") + Html::Trusted(kPageStyle).In("style")).markup());
  write(absl::StrCat("\n<body>\n", (title.In("h1") + Paragraph(origin, "p class=note")).markup()));
  if (result.layout == Layout::kWorkloads) {
    write(Paragraph(WorkloadSummary(result)).markup());
  } else if (!result.nodes.empty()) {
    write(Paragraph(DescribeWindows(result)).markup());
  }
  write(kControls);
  WriteRanking(result, write);
  write((Remainder(result) + Html::Trusted(kPageScript).In("script")).markup() + "\n</body>\n</html>\n");
}

}  // namespace

extern const Format kHtmlFormat = {.name = "html", .write = WritePage, .lists_fixes = true, .draws_charts = true};

}  // namespace cpulens
