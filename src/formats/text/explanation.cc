// --inspect and --predict for people.

#include <algorithm>

#include "formats/text/blocks.h"
#include "formats/text/load_text.h"
#include "formats/text/text.h"
#include "formats/text/window_text.h"
#include "model/phrases.h"

namespace cpulens {
namespace {

using Style = Terminal::Style;

enum class Phase { kSupposed, kRunning, kEnded };

std::string DescribeLimits(const Limits& limits, std::optional<double> burst_cpus = std::nullopt) {
  const auto own = limits.ContainerQuota();
  std::string text = absl::StrCat(DescribeShare(limits), ", ", own ? absl::StrCat("quota ", own->cpus()) : "no quota");
  if (burst_cpus) absl::StrAppend(&text, ", burst ", *burst_cpus);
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
    if (manifest.pod_level != CpuResources())
      out += Link(terminal, "pod", Describe(manifest.pod_level), "shared by its containers");
  } else if (container.request) {
    out +=
        Link(terminal, "spec", *container.request == 0 ? "no request" : "request " + FormatQuantity(*container.request),
             "worked back from the cgroup");
  } else if (container.in_pod() && source == nullptr) {
    out += Link(terminal, "spec", "unknown", "needs the Kubernetes API");
  }
  if (!container.limits) return out + Link(terminal, "cgroup", "unknown");
  out += Link(terminal, "cgroup", DescribeLimits(*container.limits, container.BurstCpus()),
              source == nullptr ? "read from the kernel" : source);
  return out + Link(terminal, "allowed", Cpus(container.limits->EffectiveCpus()), "smallest quota or cpuset");
}

std::string CpusOrUnknown(std::optional<int> cpus) { return cpus ? Cpus(*cpus) : "unknown"; }

std::string StartLink(const RuntimeReport& runtime, const Terminal& terminal) {
  const auto& range = runtime.start_range;
  const char* known =
      runtime.start_watched ? "observed: cpulens saw it start" : "assumed: cpulens did not see it start";
  if (runtime.start_read) known = "observed on the process";
  std::string out = Link(terminal, "at start", range ? Describe(*range) : CpusOrUnknown(runtime.cpus_at_start), known);
  return runtime.start_evidence.empty() ? out : out + Link(terminal, "", runtime.start_evidence);
}

std::string HowKnown(const RuntimeReport& runtime, bool running) {
  const Prediction& now = runtime.by_rule;
  if (runtime.observed_cpus) return "observed on the process";
  if (!now.cpus) return "";
  const bool rests_on_start = running && now.fixed_at_start && !runtime.start_watched && now.cause != Cause::kOverride;
  if (rests_on_start) return "predicted from the assumed start";
  return now.rule == kSeveralRules ? "predicted by every candidate rule" : absl::StrCat("predicted by rule ", now.rule);
}

std::string RuntimeChain(const RuntimeReport& runtime, const ContainerReport& container, Phase phase,
                         const Terminal& terminal) {
  const bool running = phase != Phase::kSupposed;
  const char* count_label = phase == Phase::kEnded ? "at end" : "now";
  const Runtime& program = runtime.runtime;
  const std::vector<Count> counts = runtime.Counts();
  std::string title = runtime.title;
  if (!program.library_version.empty())
    absl::StrAppend(&title, ", ", runtime.library_title, " ", program.library_version);
  if (running)
    absl::StrAppend(&title, ", pid ", runtime.pid,
                    runtime.processes > 1 ? absl::StrCat(" and ", runtime.processes - 1, " more") : "");
  std::string out =
      Link(terminal, "runtime", title, program.version_source.empty() ? "" : "version from " + program.version_source);
  if (container.limits && container.limits->own_levels != runtime.limits.own_levels) {
    out += Link(terminal, "", DescribeLimits(runtime.limits), "the sub-cgroup that it runs in");
  }
  if (running) out += StartLink(runtime, terminal);
  out += Link(terminal, running ? count_label : "counts",
              absl::StrCat(CpusOrUnknown(runtime.cpus()), ": ", counts.front().call), HowKnown(runtime, running));
  if (runtime.by_rule.cpus != runtime.cpus()) {
    out += Link(terminal, "by rule", CpusOrUnknown(runtime.by_rule.cpus),
                runtime.by_rule.cpus ? "rule " + runtime.by_rule.rule : "");
  }
  std::vector<std::string> others;
  for (size_t i = 1; i < counts.size(); ++i)
    others.push_back(absl::StrCat(counts[i].call, " ", CountOrUnknown(counts[i].cpus)));
  if (!others.empty()) out += Link(terminal, "", absl::StrJoin(others, ", "));
  if (!runtime.reason_in_finding) out += Link(terminal, "because", runtime.Reason());
  if (!runtime.sized.empty()) out += Link(terminal, running ? "sized" : "sizes", absl::StrJoin(runtime.sized, "; "));
  for (const std::string& note : runtime.by_rule.notes) out += Link(terminal, "note", note);
  return out;
}

std::string PoolsBlock(const std::vector<Pool>& pools, const Terminal& terminal) {
  constexpr size_t kShown = 6;
  std::string out;
  for (size_t i = 0; i < std::min(pools.size(), kShown); ++i) {
    const Pool& pool = pools[i];
    out += Link(
        terminal, i == 0 ? "pools" : "",
        absl::StrCat(Describe(pool), pool.copies > 1 ? absl::StrCat(", the largest of ", pool.copies, " such") : ""));
  }
  return pools.size() > kShown ? out + Link(terminal, "", MoreInJson(pools.size() - kShown)) : out;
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
  for (const std::string& sentence : container.unseen) out += Link(terminal, "unseen", sentence);
  return out;
}

std::string WhatIfSummary(const ContainerReport& container, const WhatIfResult& what_if, const Terminal& terminal) {
  const ContainerReport& before = *what_if.before;
  std::string out = absl::StrCat("\n", terminal.Paint(Style::kBold, "Compared with now"), "\n");
  if (before.limits)
    out += Link(terminal, "cgroup", absl::StrCat("is now ", DescribeLimits(*before.limits, before.BurstCpus())));
  return out + DescribeChange(container, terminal);
}

std::string Heading(const Result::Container& entry, const NodeReport& node, const Terminal& terminal) {
  const ContainerReport& container = *entry.report;
  const Identity& identity = container.identity;
  std::string name = absl::StrCat(NounFor(container.platform), " ", OwnName(container));
  if (!identity.pod.empty()) name = absl::StrCat(PodLabel(identity), ", ", name);
  if (container.starter) absl::StrAppend(&name, ", started by ", container.starter->container);
  const std::string workload = container.manifest.workload.Label();
  // A change can be to the node too.
  const Limits limits = container.limits.value_or(Limits{.cgroup = node.cgroup, .online_cpus = node.online_cpus});
  return terminal.Wrap("", absl::StrCat(terminal.Paint(Style::kBold, name), " (", workload,
                                        workload.empty() ? "on " : " on ", node.name.empty() ? "this node" : node.name,
                                        ": cgroup ", Name(limits.cgroup), ", ", Cpus(limits.online_cpus), ")",
                                        entry.past.ended ? ", ended at " + FormatMinute(*entry.past.ended) : "",
                                        container.what_if ? ", after the change and a restart" : ""));
}

std::string RunningChain(const Result::Container& entry, const NodeReport& node, bool draws, const Terminal& terminal) {
  const ContainerReport& container = *entry.report;
  std::string out = Heading(entry, node, terminal);
  out += SettingsChain(container, container.what_if ? "what if" : nullptr, terminal);
  Phase phase = Phase::kSupposed;
  if (!container.what_if) {
    phase = entry.past.ended ? Phase::kEnded : Phase::kRunning;
    absl::StrAppend(&out, LoadBlock(entry, terminal), draws ? Sparklines(entry.past.load_history, terminal) : "",
                    WindowBlock(entry.window, terminal));
  }
  for (const RuntimeReport& runtime : container.runtimes) out += RuntimeChain(runtime, container, phase, terminal);
  out += StateNote(container, terminal);
  if (!container.what_if) out += PoolsBlock(container.pools, terminal);
  for (const std::string& note : container.notes) out += Link(terminal, "note", note);
  return out + TimelineBlock(container, terminal);
}

// What follows its findings.
std::string Outlook(const ContainerReport& container, const Terminal& terminal) {
  return absl::StrCat(container.forecast ? ForecastBlock(*container.forecast, terminal) : "",
                      container.what_if ? WhatIfSummary(container, *container.what_if, terminal) : "");
}

std::string SupposedChain(const ContainerReport& container, const std::vector<std::string>& assumptions,
                          const char* source, const Terminal& terminal) {
  std::string out = assumptions.empty() ? "" : Link(terminal, "assumed", absl::StrJoin(assumptions, "; "));
  out += SettingsChain(container, source, terminal);
  for (const RuntimeReport& runtime : container.runtimes)
    out += RuntimeChain(runtime, container, Phase::kSupposed, terminal);
  return out;
}

std::string PredictedChain(const Result& result, const Terminal& terminal) {
  const ContainerReport& container = *result.containers.front().report;
  const Limits limits = container.limits.value_or(Limits());
  return absl::StrCat(terminal.Paint(Style::kBold, container.runtimes[0].title), " (cgroup ", Name(limits.cgroup),
                      ", node of ", Cpus(limits.online_cpus), ")\n",
                      SupposedChain(container, result.gaps.assumptions, "from the flags", terminal));
}

}  // namespace

std::string ChainText(const Result::Container& entry, const Result& result) {
  if (result.layout == Layout::kPrediction) return PredictedChain(result, {});
  const auto& written = entry.in_manifest;
  return absl::StrCat(written
                          ? absl::StrCat(Describe(written->source), "\n",
                                         SupposedChain(*entry.report, written->assumptions, "from the manifest", {}))
                          : RunningChain(entry, result.nodes.front().report, false, {}),
                      Outlook(*entry.report, {}));
}

std::string ExplanationText(const Result& result, const Terminal& terminal) {
  std::vector<std::string> blocks;
  for (const Result::Container& entry : result.containers) {
    const ContainerReport& container = *entry.report;
    blocks.push_back(absl::StrCat(RunningChain(entry, result.nodes.front().report, true, terminal),
                                  FindingsBlock(container, &container.identity, terminal),
                                  Outlook(container, terminal)));
  }
  if (result.since && result.layout == Layout::kExplanation)
    blocks.push_back(terminal.Wrap("", DescribeCoverage(result)));
  return absl::StrJoin(blocks, "\n");
}

std::string PredictionText(const Result& result, const Terminal& terminal) {
  return PredictedChain(result, terminal) + FindingsBlock(*result.containers.front().report, nullptr, terminal);
}

}  // namespace cpulens
