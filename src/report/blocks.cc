#include "report/blocks.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include "report/fix_text.h"

namespace cpulens {
namespace {

std::string PaintBySeverity(const Finding& finding, string_view text, const Terminal& terminal) {
  return terminal.Paint(finding.severity == Severity::kWarning ? Terminal::Style::kWarning : Terminal::Style::kInfo,
                        text);
}

std::string FindingTitle(const Finding& finding, const Terminal& terminal) {
  return PaintBySeverity(finding, (finding.severity == Severity::kWarning ? "WARNING " : "info ") + finding.kind,
                         terminal);
}

std::string TitleAndWhy(const Finding& finding, const Terminal& terminal) {
  return absl::StrCat(FindingTitle(finding, terminal), "\n", Link(terminal, "why", finding.why));
}

}  // namespace

std::string Link(const Terminal& terminal, string_view label, string_view value, string_view known) {
  const std::string lead = absl::StrFormat("  %-9s ", label);
  if (known.empty()) return terminal.Wrap(lead, value);
  return terminal.Wrap(lead, absl::StrCat(absl::StrFormat("%-45s  ", value),
                                          terminal.Paint(Terminal::Style::kDim, absl::StrCat("(", known, ")"))));
}

std::string PaintKind(const Finding& finding, const Terminal& terminal) {
  return PaintBySeverity(finding, finding.kind, terminal);
}

std::string FindingBlock(const Finding& finding, const Identity* container, const Terminal& terminal) {
  std::string out = TitleAndWhy(finding, terminal);
  const char* label = "fix";
  for (const FixLine& line : WordFix(finding.fix)) {
    out += line.verbatim ? absl::StrFormat("%12s%s\n", "", line.text) : Link(terminal, label, line.text);
    label = "";
  }
  if (!finding.confirm.command.empty()) {
    absl::StrAppendFormat(&out, "  %-9s %s\n", "confirm", ConfirmCommand(finding.confirm, container));
  }
  return out;
}

std::string BriefFinding(const Finding& finding, const Terminal& terminal) {
  if (finding.severity == Severity::kWarning) return TitleAndWhy(finding, terminal);
  return terminal.Wrap("", absl::StrCat(FindingTitle(finding, terminal), ": ", finding.why));
}

}  // namespace cpulens
