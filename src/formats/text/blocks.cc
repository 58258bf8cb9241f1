#include "formats/text/blocks.h"

#include <algorithm>

#include "formats/fix_text.h"
#include "model/phrases.h"

namespace cpulens {
namespace {

std::string PaintBySeverity(const Finding& finding, string_view text, const Terminal& terminal) {
  return terminal.Paint(finding.severity == Severity::kWarning ? Terminal::Style::kWarning : Terminal::Style::kInfo,
                        text);
}

std::string FindingTitle(const Finding& finding, const Terminal& terminal) {
  return PaintBySeverity(finding, (finding.severity == Severity::kWarning ? "WARNING " : "info ") + finding.name(),
                         terminal) +
         (finding.ignored ? " (ignored)" : "");
}

std::string TitleAndWhy(const Finding& finding, const Terminal& terminal) {
  return absl::StrCat(FindingTitle(finding, terminal), "\n", Link(terminal, "why", finding.why));
}

std::string Percent(double ratio) {
  return ratio > 0 && ratio < 0.005 ? "<1%" : absl::StrFormat("%.0f%%", 100 * ratio);
}

std::string Lasting(double seconds) {
  const absl::Duration unit = seconds < 1      ? absl::Milliseconds(1)
                              : seconds < 3600 ? absl::Seconds(1)
                                               : absl::Minutes(1);
  return absl::FormatDuration(absl::Trunc(absl::Seconds(seconds) + unit / 2, unit));
}

std::string ThrottledPeriods(const Load& load) { return Percent(load.throttled_ratio.value_or(0)); }
std::string ThrottledTime(const Load& load) { return Lasting(load.throttled_seconds.value_or(0)); }

}  // namespace

std::string Link(const Terminal& terminal, string_view label, string_view value, string_view known) {
  const std::string lead = absl::StrFormat("  %-9s ", label);
  if (known.empty()) return terminal.Wrap(lead, value);
  return terminal.Wrap(lead, absl::StrCat(absl::StrFormat("%-45s  ", value),
                                          terminal.Paint(Terminal::Style::kDim, absl::StrCat("(", known, ")"))));
}

std::string Describe(const FilePlace& place) {
  return place.line > 0 ? absl::StrCat(place.file, ":", place.line) : place.file;
}

std::string Describe(const Remark& remark) {
  return absl::StrCat(Describe(remark.source), ": ", remark.subject, remark.subject.empty() ? "" : ": ", remark.reason);
}

std::string OwnName(const ContainerReport& container) {
  const std::string& name = container.platform.name;
  const std::string& label = container.identity.container;
  return name.empty() || (container.platform.is_unit() && label.ends_with(name)) ? label
                                                                                 : absl::StrCat(name, " (", label, ")");
}

std::string PaintKind(const Finding& finding, const Terminal& terminal) {
  return PaintBySeverity(finding, finding.name(), terminal);
}

std::string KindInTable(const Finding& finding, bool comes, const Terminal& terminal) {
  const std::string word =
      absl::StrCat(comes ? "+" : "", PaintKind(finding, terminal), finding.ignored ? ":ignored" : "");
  return finding.severity == Severity::kWarning ? word : absl::StrCat("(", word, ")");
}

std::string FindingBlock(const Finding& finding, const std::string& confirm, const Terminal& terminal) {
  std::string out = TitleAndWhy(finding, terminal);
  const char* label = "fix";
  for (const FixLine& line : WordFix(finding.fix)) {
    out += line.verbatim ? absl::StrFormat("%12s%s\n", "", line.text) : Link(terminal, label, line.text);
    label = "";
  }
  if (!confirm.empty()) absl::StrAppendFormat(&out, "  %-9s %s\n", "confirm", confirm);
  return out;
}

std::string BriefFinding(const Finding& finding, const Terminal& terminal) {
  if (finding.severity == Severity::kWarning) return TitleAndWhy(finding, terminal);
  return terminal.Wrap("", absl::StrCat(FindingTitle(finding, terminal), ": ", finding.why));
}

std::string FindingsBlock(const ContainerReport& container, const Identity* identity, const Terminal& terminal) {
  if (container.findings.empty()) {
    return absl::StrCat("\n",
                        container.HasUnknown() ? "No findings in what is known."
                                               : terminal.Paint(Terminal::Style::kGood, "No findings."),
                        "\n");
  }
  std::string out;
  for (auto finding = container.findings.begin(); finding != container.findings.end(); ++finding) {
    const bool brief = finding != container.findings.begin() && finding->severity == Severity::kInfo;
    const bool repeated = std::any_of(container.findings.begin(), finding,
                                      [&](const Finding& earlier) { return earlier.fix == finding->fix; });
    absl::StrAppend(
        &out, brief ? "" : "\n",
        brief || repeated
            ? BriefFinding(*finding, terminal)
            : FindingBlock(*finding, ConfirmCommand(*finding, identity, container.manifest.workload), terminal));
  }
  return out;
}

std::string DescribeChange(const ContainerReport& container, const Terminal& terminal) {
  const WhatIfResult& what_if = container.what_if.value();
  std::string out;
  for (size_t i = 0; i < container.runtimes.size(); ++i) {
    out += Link(terminal, "count",
                absl::StrCat(container.runtimes[i].title, ": ", CountOrUnknown(what_if.before->runtimes[i].cpus()),
                             " -> ", CountOrUnknown(container.runtimes[i].cpus())));
  }
  for (const Finding& finding : what_if.added) out += Link(terminal, "comes", PaintKind(finding, terminal));
  for (const Finding& finding : what_if.removed) out += Link(terminal, "goes", finding.name());
  for (const std::string& assumption : what_if.assumptions) out += Link(terminal, "note", assumption);
  return out;
}

std::string DescribeLoad(const Load& load) {
  std::vector<std::string> parts;
  if (load.usage_cpus) parts.push_back(absl::StrFormat("%.2f CPUs used", *load.usage_cpus));
  // From inside a container, the time is all that shows of a parent's quota.
  if (load.throttled_periods > 0 || (load.by_parent && load.throttled_seconds >= 0.001)) {
    parts.push_back(
        absl::StrCat("throttled", load.by_parent ? " by a parent's quota" : "",
                     load.throttled_periods > 0 ? absl::StrCat(" in ", ThrottledPeriods(load), " of periods,") : "",
                     " for ", ThrottledTime(load), " over all CPUs"));
  } else if (load.throttled_ratio) {
    parts.emplace_back("not throttled");
  }
  if (load.pressure_ratio) parts.push_back("pressure " + Percent(*load.pressure_ratio));
  return absl::StrJoin(parts, "; ");
}

std::string DescribeWindow(const Load& load) {
  if (!load.since_start) return "over the last " + Lasting(load.window_seconds.value_or(0));
  return absl::StrCat("since the start",
                      load.window_seconds ? absl::StrCat(", ", Lasting(*load.window_seconds), " ago") : "");
}

std::vector<std::string> LoadCells(const std::optional<Load>& load) {
  if (!load) return {"?", "?", "?"};
  std::string throttled = load->throttled_ratio ? "-" : "?";
  if (load->throttled_periods > 0) throttled = ThrottledPeriods(*load);
  return {load->usage_cpus ? absl::StrFormat("%.2f", *load->usage_cpus) : "?", throttled,
          load->pressure_ratio ? Percent(*load->pressure_ratio) : "?"};
}

std::string HarmCell(const Harm& harm) { return harm.cpus() < 0.005 ? "-" : absl::StrFormat("%.2f", harm.cpus()); }

std::string DescribeWindows(const std::vector<Result::Container>& containers) {
  const Load* longest = nullptr;
  bool some_since_start = false;
  for (const Result::Container& container : containers) {
    if (!container.load) continue;
    some_since_start = some_since_start || container.load->since_start;
    if (!container.load->since_start &&
        (longest == nullptr || container.load->window_seconds > longest->window_seconds)) {
      longest = &*container.load;
    }
  }
  if (longest == nullptr) return "The load is since the start of each container: no agent's history is at hand.";
  return absl::StrCat("The load is ", DescribeWindow(*longest),
                      some_since_start ? ", or since the start of a newer container." : ".");
}

}  // namespace cpulens
