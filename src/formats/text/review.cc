// --check for people. Each entry starts with FILE:LINE, which editors and CI systems turn into a link.

#include "formats/text/blocks.h"
#include "formats/text/text.h"
#include "model/phrases.h"

namespace cpulens {
namespace {

std::string CheckedBlock(const Result::Container& checked, const Terminal& terminal) {
  const ContainerReport& container = *checked.report;
  const InManifest& written = checked.in_manifest.value();
  std::string out =
      absl::StrCat(terminal.Paint(Terminal::Style::kBold, Describe(written.source)), ": ",
                   container.manifest.workload.Label(), ", container ", container.identity.container, "\n");
  if (container.what_if) out += DescribeChange(container, terminal);
  if (!HasWarning(container.findings)) {
    for (const Finding& finding : container.findings) out += BriefFinding(finding, terminal);
    return out + "\n";
  }
  if (!written.assumptions.empty()) out += Link(terminal, "assumed", absl::StrJoin(written.assumptions, "; "));
  return absl::StrCat(out, FindingsBlock(container, nullptr, terminal).substr(1), "\n");
}

std::string RemarksBlock(const char* title, const std::vector<Remark>& remarks, const Terminal& terminal) {
  if (remarks.empty()) return "";
  std::string out = absl::StrCat(terminal.Paint(Terminal::Style::kBold, title), "\n");
  for (const Remark& remark : remarks) absl::StrAppend(&out, Describe(remark), "\n");
  return out + "\n";
}

}  // namespace

std::string ReviewText(const Result& result, const Terminal& terminal) {
  std::string out;
  for (const Result::Container& checked : result.containers) {
    const ContainerReport& container = *checked.report;
    if (container.what_if ? container.what_if->differs : !container.findings.empty())
      out += CheckedBlock(checked, terminal);
  }
  return out + ReviewSummary(result, terminal);
}

std::string ReviewSummary(const Result& result, const Terminal& terminal) {
  const auto warnings =
      absl::c_count_if(result.containers, [](const auto& one) { return HasWarning(one.report->findings); });
  const std::string out = absl::StrCat(RemarksBlock("Cannot tell", result.gaps.unknown, terminal),
                                       RemarksBlock("Skipped", result.gaps.skipped, terminal),
                                       Counted(static_cast<double>(result.containers.size()), "container"), ", ",
                                       warnings, " with warnings, ", result.gaps.unknown.size(), " unknown.\n");
  return result.gaps.assumptions.empty()
             ? out
             : out + terminal.Wrap("Assumed: ", absl::StrJoin(result.gaps.assumptions, "; ") + ".");
}

}  // namespace cpulens
