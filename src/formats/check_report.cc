// --check for people. Each entry starts with FILE:LINE, which editors and CI systems turn into a link.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "formats/blocks.h"
#include "formats/reports.h"
#include "model/phrases.h"

namespace cpulens {
namespace {

std::string CheckedBlock(const Review::Container& checked, const Terminal& terminal) {
  const ContainerReport& container = checked.report;
  std::string out =
      absl::StrCat(terminal.Paint(Terminal::Style::kBold, Describe(checked.source)), ": ",
                   container.manifest.workload.Label(), ", container ", container.identity.container, "\n");
  if (container.what_if) out += DescribeChange(container, terminal);
  if (!HasWarning(container.findings)) {
    for (const Finding& finding : container.findings) out += BriefFinding(finding, terminal);
    return out + "\n";
  }
  if (!checked.assumptions.empty()) out += Link(terminal, "assumed", absl::StrJoin(checked.assumptions, "; "));
  return absl::StrCat(out, FindingsBlock(container, nullptr, terminal).substr(1), "\n");
}

std::string RemarksBlock(const char* title, const std::vector<Review::Remark>& remarks, const Terminal& terminal) {
  if (remarks.empty()) return "";
  std::string out = absl::StrCat(terminal.Paint(Terminal::Style::kBold, title), "\n");
  for (const Review::Remark& remark : remarks) absl::StrAppend(&out, Describe(remark), "\n");
  return out + "\n";
}

}  // namespace

std::string CheckReport(const Review& review, const Terminal& terminal) {
  std::string out;
  int warnings = 0;
  for (const Review::Container& checked : review.containers) {
    const ContainerReport& container = checked.report;
    warnings += HasWarning(container.findings) ? 1 : 0;
    if (container.what_if ? container.what_if->differs : !container.findings.empty())
      out += CheckedBlock(checked, terminal);
  }
  absl::StrAppend(&out, RemarksBlock("Cannot tell", review.unknown, terminal),
                  RemarksBlock("Skipped", review.skipped, terminal),
                  Counted(static_cast<double>(review.containers.size()), "container"), ", ", warnings,
                  " with warnings, ", review.unknown.size(), " unknown.\n");
  return review.assumptions.empty() ? out
                                    : out + terminal.Wrap("Assumed: ", absl::StrJoin(review.assumptions, "; ") + ".");
}

}  // namespace cpulens
