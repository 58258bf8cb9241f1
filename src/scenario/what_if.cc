#include "scenario/what_if.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "diagnosis/diagnose.h"
#include "runtimes/kinds.h"
#include "runtimes/predict.h"
#include "scenario/kubelet.h"

namespace cpulens {
namespace {

// The shares that `formula` turns into this weight.
std::pair<int, int> SharesRange(int weight, WeightFormula formula) {
  const auto first_with = [&](int wanted) {
    int low = 2;
    for (int high = kMostShares + 1; low < high;) {
      const int middle = (low + high) / 2;
      if (WeightFor(middle, formula) < wanted) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  };
  return {first_with(weight), std::max(first_with(weight), first_with(weight + 1) - 1)};
}

const char* FormulaName(WeightFormula formula) { return formula == WeightFormula::kLinear ? "linear" : "quadratic"; }

// The formula that this container's weight came from, where that can be told.
std::optional<WeightFormula> FormulaInUse(const ContainerFacts& facts) {
  if (!facts.limits || facts.limits->cgroup != CgroupVersion::kV2 || !facts.limits->share) return std::nullopt;
  const int weight = *facts.limits->share;
  if (const auto request = facts.manifest.spec ? facts.manifest.spec->request : std::nullopt) {
    const bool linear = weight == WeightFor(SharesFor(*request), WeightFormula::kLinear);
    const bool quadratic = weight == WeightFor(SharesFor(*request), WeightFormula::kQuadratic);
    if (linear != quadratic) return linear ? WeightFormula::kLinear : WeightFormula::kQuadratic;
  }
  // The kubelet uses the linear formula on the pod's sum, and the quadratic one gives more than that.
  if (facts.pod_share && weight > *facts.pod_share) return WeightFormula::kQuadratic;
  return std::nullopt;
}

// A count that depends on where between these weights the request lies is not known.
void KeepWhatTheRangeAgreesOn(const ContainerFacts& facts, int least, int most, ContainerReport& report) {
  for (size_t i = 0; i < facts.runtimes.size(); ++i) {
    Settings settings = facts.runtimes[i].settings;
    std::vector<Prediction> answers;
    for (int weight = least; weight <= most; ++weight) {
      settings.limits.share = weight;
      answers.push_back(Predict(facts.runtimes[i].sighting.runtime, settings));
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

// The container starts afresh, so of this run only what it set for itself holds.
void ForgetThisRun(const ContainerReport& before, ContainerFacts& facts, std::vector<std::string>& assumptions) {
  facts.history = {};
  for (size_t i = 0; i < facts.runtimes.size(); ++i) {
    Sighting& sighting = facts.runtimes[i].sighting;
    const RuntimeReport& now = before.runtimes[i];
    if (now.settled) sighting.runtime = *now.settled;
    if (const auto forget = KindOf(sighting.runtime).forget_run) forget(sighting.runtime);
    facts.runtimes[i].recent_limits.clear();
    if (now.may_have_chosen()) {
      assumptions.push_back(absl::StrCat(now.title, " keeps the count that the program chose."));
    } else {
      sighting.observed = {};
    }
    // The pools of a runtime that sizes them itself go with its count.
    if (KindOf(sighting.runtime).sizing != Sizing::kOwnPools) continue;
    std::erase_if(facts.pools, [&](const Pool& pool) {
      return std::count(pool.owners.begin(), pool.owners.end(), Pool::Owner{now.runtime.name, now.pid}) > 0 &&
             Predict(sighting.runtime, facts.runtimes[i].settings).cpus != now.cpus();
    });
  }
}

// The kinds of finding that `a` has and `b` lacks, or has with another severity.
std::vector<Finding> FindingsOnlyIn(const ContainerReport& a, const ContainerReport& b) {
  std::vector<Finding> only;
  for (const Finding& finding : a.findings) {
    const auto same = [&](const Finding& other) {
      return other.kind == finding.kind && other.severity == finding.severity;
    };
    if (std::none_of(b.findings.begin(), b.findings.end(), same) && std::none_of(only.begin(), only.end(), same)) {
      only.push_back(finding);
    }
  }
  return only;
}

}  // namespace

absl::StatusOr<WhatIf> ParseWhatIf(string_view text) {
  WhatIf change;
  for (const string_view part : absl::StrSplit(text, ',')) {
    const std::pair<string_view, string_view> pair =
        absl::StrSplit(absl::StripAsciiWhitespace(part), absl::MaxSplits('=', 1));
    const auto& [key, value] = pair;
    const auto quantity = ParseQuantity(value);
    const bool amount = value == "none" || (quantity && *quantity < kMostMillicpus);
    if (key == "request" && amount) {
      change.request = quantity;
    } else if (key == "limit" && amount) {
      change.limit = quantity == 0 ? std::nullopt : quantity;
    } else if (key == "weight-formula" && (value == "linear" || value == "quadratic")) {
      change.formula = value == "linear" ? WeightFormula::kLinear : WeightFormula::kQuadratic;
    } else {
      return absl::InvalidArgumentError("write it like request=500m,limit=2 or limit=none or weight-formula=quadratic");
    }
  }
  if (change.request && change.limit && IsRefused({*change.request, *change.limit})) {
    return absl::InvalidArgumentError("the request is above the limit, which Kubernetes refuses");
  }
  return change;
}

void FormulaPoll::Add(const ContainerFacts& facts) {
  if (const auto formula = FormulaInUse(facts)) quadratic_lead_ += formula == WeightFormula::kQuadratic ? 1 : -1;
}

ContainerReport DiagnoseWhatIf(const ContainerFacts& facts, const WhatIf& change, WeightFormula node_formula) {
  WhatIfResult result{std::make_shared<const ContainerReport>(Diagnose(facts)), {}};
  const ContainerReport& before = *result.before;
  ContainerFacts after = facts;
  if (!facts.limits) return before;
  const Limits& old = *facts.limits;
  const bool v2 = old.cgroup == CgroupVersion::kV2;
  const WeightFormula old_formula = FormulaInUse(facts).value_or(node_formula);
  const WeightFormula formula = change.formula.value_or(old_formula);

  CpuResources spec = facts.manifest.spec.value_or(CpuResources{before.request, std::nullopt});
  if (const auto quota = old.ContainerQuota(); quota && !facts.manifest.spec) spec.limit = LimitBehind(*quota);
  if (change.limit) spec.limit = *change.limit;
  if (change.request) spec.request = *change.request;
  const bool request_known = change.request || before.request;
  // A cgroup shows "no request" as 0.
  if (spec.request == 0 && !change.request) spec.request.reset();
  if (request_known) spec = Admit(spec);
  if (IsRefused(spec)) {
    result.assumptions.emplace_back("Its request would be above its limit, which Kubernetes refuses.");
  }

  CgroupWrites writes{.limit = change.limit, .in_pod = facts.qos.has_value()};
  std::optional<int> far_share;  // Where only a range is known.
  if (request_known && (change.request || change.formula || spec.request.value_or(0) != before.request)) {
    writes.share = ShareFor(spec.request.value_or(0), old.cgroup, formula);
    if (v2 && !change.formula)
      result.assumptions.push_back(absl::StrCat("The weight follows the ", FormulaName(formula), " formula."));
  } else if (v2 && old.share && formula != old_formula) {
    const auto [least, most] = SharesRange(*old.share, old_formula);
    writes.share = WeightFor(least, formula);
    if (WeightFor(most, formula) != writes.share) far_share = WeightFor(most, formula);
    result.assumptions.push_back(absl::StrCat("Its request is not known. If today's weight is ",
                                              FormulaName(old_formula), ", the new one is ", *writes.share, " to ",
                                              WeightFor(most, formula), "."));
  }
  if (!v2 && change.formula)
    result.assumptions.emplace_back("cgroup v1 has no weights, so the formula changes nothing.");

  Write(writes, *after.limits);
  for (RuntimeFacts& runtime : after.runtimes) {
    Write(writes, runtime.settings.limits);
    if (runtime.sighting.runtime.override && change.limit) {
      result.assumptions.push_back(absl::StrCat(runtime.sighting.runtime.override->setting, " stays as it is."));
    }
  }
  if (change.request || change.limit) {
    // The new numbers are what the owner writes and the pod gets.
    after.manifest.from_template.reset();
    if (request_known) after.manifest.spec = spec;
  }
  ForgetThisRun(before, after, result.assumptions);
  ContainerReport report = Diagnose(after);
  if (far_share) KeepWhatTheRangeAgreesOn(after, writes.share.value_or(1), *far_share, report);
  result.added = FindingsOnlyIn(report, before);
  result.removed = FindingsOnlyIn(before, report);
  report.what_if = std::move(result);
  return report;
}

}  // namespace cpulens
