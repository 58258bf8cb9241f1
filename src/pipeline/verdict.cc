#include "pipeline/verdict.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>

namespace cpulens {
namespace {

size_t HashDiagnosis(const ContainerReport& report) {
  const ContainerReport& now = report.what_if ? *report.what_if->before : report;
  std::string text = absl::StrCat(now.LastResize().has_value(), now.HadLargerQuota());
  for (const Finding& finding : report.findings)
    absl::StrAppend(&text, "\n", Name(finding.severity), finding.name(), finding.why,
                    finding.goal ? finding.goal->cpus : 0);
  for (const RuntimeReport& runtime : now.runtimes) {
    absl::StrAppend(&text, "\n", static_cast<int>(runtime.origin), runtime.settled.has_value(), " ",
                    runtime.cpus().value_or(-1), " ", runtime.cpus_at_start.value_or(-1), " ",
                    runtime.fresh_cpus.value_or(-1));
  }
  return std::hash<std::string>()(text);
}

}  // namespace

Verdict VerdictOf(const ContainerReport& report) {
  Verdict verdict{.state = report.state, .unknown = report.HasUnknown()};
  if (report.request) verdict.request = ToCpus(*report.request);
  if (report.limits) {
    if (const auto quota = report.limits->EffectiveQuota()) verdict.limit = quota->cpus();
    verdict.allowed = report.limits->EffectiveCpus();
  }
  const auto& what_if = report.what_if;
  for (size_t i = 0; i < report.runtimes.size(); ++i) {
    const RuntimeReport& runtime = report.runtimes[i];
    verdict.runtimes.push_back({runtime.runtime.name, runtime.runtime.version, runtime.cpus(),
                                what_if ? what_if->before->runtimes[i].cpus() : runtime.cpus()});
  }
  for (const Finding& finding : report.findings)
    verdict.findings.push_back({finding.kind, finding.runtime, finding.severity, finding.ignored});
  if (what_if) {
    verdict.changes = what_if->differs;
    for (const Finding& finding : what_if->added) verdict.added.push_back(finding.name());
    for (const Finding& finding : what_if->removed) verdict.removed.push_back(finding.name());
    verdict.assumptions = what_if->assumptions;
  }
  if (!report.findings.empty()) verdict.diagnosis = HashDiagnosis(report);
  return verdict;
}

std::string WorkloadOfRow(const ContainerFacts& facts, const std::string& node) {
  if (!facts.manifest.workload.kind.empty() || facts.identity.pod.empty()) return facts.manifest.workload.Label();
  string_view name = facts.identity.pod;
  const bool on_each_node = facts.manifest.obstacle == Obstacle::kStaticPod && absl::ConsumeSuffix(&name, "-" + node);
  return absl::StrCat("Pod/", name, on_each_node ? "-*" : "");
}

}  // namespace cpulens
