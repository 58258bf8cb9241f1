// --inspect and --predict for people.
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "agent/reports.h"
#include "diagnosis/diagnose.h"
#include "diagnosis/what_if.h"
#include "runtimes/counting.h"
#include "runtimes/rules.h"

namespace cpulens {
namespace {

using Style = Terminal::Style;

// One link of the chain: what it is, its value, and how that is known.
std::string Link(const Terminal& terminal, string_view label, string_view value, string_view known = "") {
  const std::string lead = absl::StrFormat("  %-9s ", label);
  if (known.empty()) return terminal.Wrap(lead, value);
  return terminal.Wrap(lead, absl::StrCat(absl::StrFormat("%-45s  ", value),
                                          terminal.Paint(Style::kDim, absl::StrCat("(", known, ")"))));
}

std::string DescribeLimits(const Limits& limits) {
  const auto own = limits.ContainerQuota();
  std::string text = absl::StrCat(DescribeShare(limits), ", ", own ? absl::StrCat("quota ", own->cpus()) : "no quota");
  if (const auto effective = limits.EffectiveQuota(); effective && effective != own)
    absl::StrAppend(&text, ", parent's quota ", effective->cpus());
  return absl::StrCat(text, ", CPUs ", limits.cpuset);
}

std::string SettingsChain(const ContainerReport& container, const char* source, const Terminal& terminal) {
  const Manifest& manifest = container.manifest;
  std::string out;
  if (manifest.from_template)
    out += Link(terminal, "template", Describe(*manifest.from_template), manifest.template_owner);
  if (manifest.spec) {
    out += Link(terminal, "spec",
                absl::StrCat(Describe(*manifest.spec), manifest.resize_pending ? "; resize pending" : ""),
                source == nullptr ? "Kubernetes API" : source);
  } else if (container.request) {
    out +=
        Link(terminal, "spec", *container.request == 0 ? "no request" : "request " + FormatQuantity(*container.request),
             "worked back from the cgroup");
  } else if (container.in_pod && source == nullptr) {
    out += Link(terminal, "spec", "unknown", "needs the Kubernetes API");
  }
  if (!container.limits) return out + Link(terminal, "cgroup", "unknown");
  out +=
      Link(terminal, "cgroup", DescribeLimits(*container.limits), source == nullptr ? "read from the kernel" : source);
  return out + Link(terminal, "allowed", Cpus(container.limits->EffectiveCpus()), "smallest quota or cpuset");
}

std::string CpusOrUnknown(std::optional<int> cpus) { return cpus ? Cpus(*cpus) : "unknown"; }

std::string StartLink(const RuntimeReport& runtime, const Terminal& terminal) {
  const auto& range = runtime.start_range;
  const char* known =
      runtime.start_observed ? "observed: cpulens saw it start" : "assumed: cpulens did not see it start";
  std::string out =
      Link(terminal, "at start",
           range ? absl::StrCat(range->least, " to ", Cpus(range->most)) : CpusOrUnknown(runtime.cpus_at_start), known);
  return runtime.start_evidence.empty() ? out : out + Link(terminal, "", runtime.start_evidence);
}

std::string HowKnown(const RuntimeReport& runtime, bool running) {
  const Prediction& now = runtime.now;
  if (now.observed) return "observed on the process";
  if (!now.cpus) return "";
  const bool rests_on_start = running && now.fixed_at_start && !runtime.start_observed && now.basis != Basis::kOverride;
  if (rests_on_start) return "predicted from the assumed start";
  return now.rule == kSeveralRules ? "predicted by every candidate rule" : absl::StrCat("predicted by rule ", now.rule);
}

std::string RuntimeChain(const RuntimeReport& runtime, const ContainerReport& container, bool running,
                         const Terminal& terminal) {
  const Runtime& program = runtime.runtime;
  const Prediction& now = runtime.now;
  std::string title = Describe(program);
  if (!program.library_version.empty())
    absl::StrAppend(&title, program.name == "go" ? ", automaxprocs " : ", libuv ", program.library_version);
  if (running)
    absl::StrAppend(&title, ", pid ", runtime.pid,
                    runtime.processes > 1 ? absl::StrCat(" and ", runtime.processes - 1, " more") : "");
  std::string out =
      Link(terminal, "runtime", title, program.version_source.empty() ? "" : "version from " + program.version_source);
  if (container.limits && container.limits->own_levels != runtime.limits.own_levels) {
    out += Link(terminal, "", DescribeLimits(runtime.limits), "the sub-cgroup that it runs in");
  }
  if (running) out += StartLink(runtime, terminal);
  out += Link(terminal, running ? "now" : "counts",
              absl::StrCat(CpusOrUnknown(now.cpus), ": ", now.counts.front().call), HowKnown(runtime, running));
  std::vector<std::string> others;
  for (size_t i = 1; i < now.counts.size(); ++i)
    others.push_back(absl::StrCat(now.counts[i].call, " ", CountOrUnknown(now.counts[i].cpus)));
  if (!others.empty()) out += Link(terminal, "", absl::StrJoin(others, ", "));
  // A finding's own words include the reason.
  const bool said_below =
      std::any_of(container.findings.begin(), container.findings.end(),
                  [&](const Finding& finding) { return absl::StrContains(finding.why, now.reason); });
  if (!said_below) out += Link(terminal, "because", now.reason);
  if (const auto sized = SizedBy(runtime); !sized.empty())
    out += Link(terminal, running ? "sized" : "sizes", absl::StrJoin(sized, "; "));
  for (const std::string& note : now.notes) out += Link(terminal, "note", note);
  return out;
}

std::string StateNote(const ContainerReport& container, const Terminal& terminal) {
  std::string out;
  if (container.state == State::kOpaque) {
    out +=
        Link(terminal, "runtime", "unknown: the container runs inside gVisor or Kata, which the node cannot see into");
  } else if (container.runtimes.empty()) {
    const bool sure = container.state == State::kOk && container.problems.empty();
    out += Link(terminal, "runtime",
                sure ? "none that cpulens knows" : absl::StrCat("unknown (state ", Name(container.state), ")"));
  }
  for (const Problem& problem : container.problems) out += Link(terminal, "problem", problem.text);
  return out;
}

// The first finding is shown in full, and so is each later one that is a warning. A fix is given once.
std::string FindingsBlock(const ContainerReport& container, const Identity* identity, const Terminal& terminal) {
  if (container.findings.empty()) {
    const bool known = container.state == State::kOk && container.problems.empty() &&
                       std::all_of(container.runtimes.begin(), container.runtimes.end(),
                                   [](const RuntimeReport& runtime) { return runtime.now.cpus; });
    return absl::StrCat("\n", known ? terminal.Paint(Style::kGood, "No findings.") : "No findings in what is known.",
                        "\n");
  }
  std::string out;
  for (auto finding = container.findings.begin(); finding != container.findings.end(); ++finding) {
    Finding shown = *finding;
    const bool brief = finding != container.findings.begin() && finding->severity == Severity::kInfo;
    const bool repeated = std::any_of(container.findings.begin(), finding,
                                      [&](const Finding& earlier) { return earlier.fix == finding->fix; });
    if (brief || repeated) shown.fix = shown.confirm = "";
    absl::StrAppend(&out, brief ? "" : "\n", FindingBlock(shown, identity, terminal));
  }
  return out;
}

std::string WhatIfSummary(const ContainerReport& container, const WhatIfResult& what_if, const Terminal& terminal) {
  const ContainerReport& before = *what_if.before;
  std::string out = absl::StrCat("\n", terminal.Paint(Style::kBold, "Compared with now"), "\n");
  if (before.limits) out += Link(terminal, "cgroup", absl::StrCat("is now ", DescribeLimits(*before.limits)));
  for (size_t i = 0; i < container.runtimes.size(); ++i) {
    out += Link(terminal, "count",
                absl::StrCat(Describe(container.runtimes[i].runtime), ": ", CountOrUnknown(before.runtimes[i].now.cpus),
                             " -> ", CountOrUnknown(container.runtimes[i].now.cpus)));
  }
  for (const Finding& finding : FindingsOnlyIn(container, before))
    out += Link(terminal, "comes", PaintKind(finding, terminal));
  for (const Finding& finding : FindingsOnlyIn(before, container)) out += Link(terminal, "goes", finding.kind);
  for (const std::string& assumption : what_if.assumptions) out += Link(terminal, "note", assumption);
  return out;
}

std::string Heading(const ContainerReport& container, const NodeReport& node, const Terminal& terminal) {
  const Identity& identity = container.identity;
  const std::string name = identity.pod.empty() ? absl::StrCat("container ", identity.container)
                                                : absl::StrCat(identity.pod_namespace, "/", identity.pod,
                                                               ", container ", identity.container);
  const std::string& workload = container.manifest.workload;
  return terminal.Wrap(
      "", absl::StrCat(terminal.Paint(Style::kBold, name), " (", workload, workload.empty() ? "on " : " on ",
                       node.name.empty() ? "this node" : node.name, ": cgroup ", Name(node.cgroup), ", ",
                       Cpus(node.online_cpus), ")", container.what_if ? ", after the change and a restart" : ""));
}

}  // namespace

std::string CountOrUnknown(std::optional<int> cpus) { return cpus ? absl::StrCat(*cpus) : "unknown"; }

std::string PaintKind(const Finding& finding, const Terminal& terminal) {
  return terminal.Paint(finding.severity == Severity::kWarning ? Style::kWarning : Style::kInfo, finding.kind);
}

std::vector<std::string> SizedBy(const RuntimeReport& runtime) {
  const Rule& rule = *FindRule(runtime.runtime.name);
  const auto cpus = runtime.now.resizes_itself ? runtime.now.cpus : runtime.cpus_at_start;
  return rule.sized != nullptr && cpus ? rule.sized(runtime.runtime, *cpus) : std::vector<std::string>();
}

std::string ConfirmCommand(const Finding& finding, const Identity* container) {
  if (finding.confirm.empty() || finding.confirm.starts_with("kubectl ") || container == nullptr)
    return finding.confirm;
  if (container->pod.empty())
    return absl::StrCat("docker exec ", ShellWord(container->container), " ", finding.confirm);
  return absl::StrCat("kubectl exec -n ", ShellWord(container->pod_namespace), " ", ShellWord(container->pod), " -c ",
                      ShellWord(container->container), " -- ", finding.confirm);
}

std::string FindingBlock(const Finding& finding, const Identity* container, const Terminal& terminal) {
  const bool warning = finding.severity == Severity::kWarning;
  const std::string title = terminal.Paint(warning ? Style::kWarning : Style::kInfo,
                                           absl::StrCat(warning ? "WARNING " : "info ", finding.kind));
  if (finding.fix.empty() && !warning) return terminal.Wrap("", absl::StrCat(title, ": ", finding.why));
  std::string out = absl::StrCat(title, "\n", Link(terminal, "why", finding.why));
  const char* label = "fix";
  for (const string_view line : absl::StrSplit(finding.fix, '\n', absl::SkipEmpty())) {
    // An indented line is there to be pasted, and is never broken.
    out += line[0] == ' ' ? absl::StrFormat("%12s%s\n", "", line) : Link(terminal, label, line);
    label = "";
  }
  if (!finding.confirm.empty())
    absl::StrAppendFormat(&out, "  %-9s %s\n", "confirm", ConfirmCommand(finding, container));
  return out;
}

std::string InspectReport(const Snapshot& snapshot, const Terminal& terminal) {
  std::vector<std::string> blocks;
  for (const Snapshot::Container& entry : snapshot.containers) {
    const ContainerReport& container = *entry.report;
    std::string out = Heading(container, snapshot.node, terminal);
    out += SettingsChain(container, container.what_if ? "what if" : nullptr, terminal);
    const Counters& counters = entry.counters;
    if (counters.periods > 0 && counters.throttled_periods > 0 && !container.what_if) {
      out += Link(
          terminal, "throttled",
          absl::StrCat("in ", counters.throttled_periods.value_or(0), " of ", counters.periods.value_or(0), " periods"),
          "read from the kernel");
    }
    for (const RuntimeReport& runtime : container.runtimes)
      out += RuntimeChain(runtime, container, !container.what_if, terminal);
    out += StateNote(container, terminal);
    out += TimelineBlock(container, terminal);
    out += FindingsBlock(container, &container.identity, terminal);
    if (container.what_if) out += WhatIfSummary(container, *container.what_if, terminal);
    blocks.push_back(std::move(out));
  }
  return absl::StrJoin(blocks, "\n");
}

std::string ForecastReport(const Forecast& forecast, const Terminal& terminal) {
  const ContainerReport& container = forecast.container;
  const Limits limits = container.limits.value_or(Limits());
  std::string out = absl::StrCat(terminal.Paint(Style::kBold, Describe(container.runtimes[0].runtime)), " (cgroup ",
                                 Name(limits.cgroup), ", node of ", Cpus(limits.online_cpus), ")\n");
  if (!forecast.assumptions.empty()) out += Link(terminal, "assumed", absl::StrJoin(forecast.assumptions, "; "));
  out += SettingsChain(container, "from the flags", terminal);
  out += RuntimeChain(container.runtimes[0], container, false, terminal);
  return out + FindingsBlock(container, nullptr, terminal);
}

}  // namespace cpulens
