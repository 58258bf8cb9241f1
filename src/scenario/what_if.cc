#include "scenario/what_if.h"

#include <absl/algorithm/container.h>

#include "diagnosis/diagnose.h"
#include "findings/rules.h"
#include "runtimes/kinds.h"

namespace cpulens {
namespace {

// A count that depends on where between these shares or weights the request lies is not known.
void KeepWhatTheRangeAgreesOn(const ContainerFacts& facts, int least, int most, ContainerReport& report) {
  for (size_t i = 0; i < facts.runtimes.size(); ++i) {
    Settings settings = facts.runtimes[i].settings;
    std::vector<Prediction> answers;
    for (int share = least; share <= most; ++share) {
      settings.limits.share = share;
      answers.push_back(Predict(facts.runtimes[i].detected.runtime, settings));
    }
    RuntimeReport& runtime = report.runtimes[i];
    const Prediction agreed = Consensus(answers, "what its exact request is (give --kube-objects or request=)");
    if (agreed.cpus || !runtime.cpus()) continue;
    runtime.by_rule = agreed;
    runtime.observed_cpus = runtime.cpus_at_start = runtime.fresh_cpus = std::nullopt;
    runtime.sized.clear();
    std::erase_if(report.findings, [&](const Finding& finding) { return finding.runtime == runtime.runtime.name; });
    for (RuntimeReport& namesake : report.runtimes) {
      if (namesake.runtime.name == runtime.runtime.name) namesake.reason_in_finding = false;
    }
  }
  if (report.limits) report.limits->share.reset();
}

}  // namespace

Supposed Suppose(const ContainerFacts& facts, const ContainerReport& before, const WhatIf& change,
                 const NodeModel& node) {
  Supposed after{facts};
  const ChangedLimits limits = ChangeLimits(before, change, node, after.facts, after.assumptions);
  ChangeRuntimes({facts, before}, change, limits.spec, after.facts, after.assumptions);
  ChangePools({facts, before}, change, limits.spec, after.facts);
  ChangeLoad({facts, before}, change, limits.spec, after.facts);
  after.report = Diagnose(after.facts);
  if (limits.far_share) {
    const int share = after.facts.limits.value_or(Limits()).share.value_or(1);
    KeepWhatTheRangeAgreesOn(after.facts, share, *limits.far_share, after.report);
  }
  return after;
}

std::vector<Finding> FindingsOnlyIn(const ContainerReport& a, const ContainerReport& b) {
  std::vector<Finding> only;
  for (const Finding& finding : a.findings) {
    if (finding.kind == &kThrottledByLimit.kind && b.HasUnknownLoad()) continue;
    const auto same = [&](const Finding& other) {
      return other.kind == finding.kind && other.severity == finding.severity;
    };
    if (absl::c_none_of(b.findings, same) && absl::c_none_of(only, same)) {
      only.push_back(finding);
    }
  }
  return only;
}

}  // namespace cpulens
