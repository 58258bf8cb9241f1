#include "scenario/explain.h"

#include "diagnosis/diagnose.h"
#include "scenario/what_if.h"

namespace cpulens {
namespace {

bool Differ(const ContainerReport& a, const ContainerReport& b) {
  return !FindingsOnlyIn(a, b).empty() || !FindingsOnlyIn(b, a).empty() || !a.HasSameCountsAs(b);
}

}  // namespace

ContainerReport Explain(const ContainerFacts& facts, const Question& question, const OwnFile* own_file) {
  ContainerReport now = Diagnose(facts);
  if (!facts.limits) return now;
  if (question.with_fixes) AddFixes(facts, question.node, own_file, now);
  if (!question.change) return now;

  Supposed after = Suppose(facts, now, *question.change, question.node);
  // The change may have replaced a value that the file has.
  if (question.with_fixes)
    AddFixes(after.facts, question.node, question.change->env.empty() ? own_file : nullptr, after.report);
  WhatIfResult result{nullptr, std::move(after.assumptions), FindingsOnlyIn(after.report, now),
                      FindingsOnlyIn(now, after.report),
                      Differ(after.report, Suppose(facts, now, {}, question.node).report)};
  result.may_stay_throttled = now.constraint && now.constraint->throttles() && after.report.HasUnknownLoad();
  // A finding does not go just because the count is no longer known.
  std::erase_if(result.removed, [&](const Finding& finding) {
    return finding.goal && finding.goal->runtime && !after.report.runtimes[*finding.goal->runtime].cpus();
  });
  result.before = std::make_shared<const ContainerReport>(std::move(now));
  after.report.what_if = std::move(result);
  return std::move(after.report);
}

}  // namespace cpulens
