#include "diagnosis/what_if.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <cmath>

#include "diagnosis/diagnose.h"
#include "runtimes/counting.h"
#include "runtimes/rules.h"

namespace cpulens {
namespace {

// The new values of the container's cgroup.
struct NewLimits {
  std::optional<std::optional<Millicpus>> limit;
  std::optional<int> share;
  std::optional<int> other_share;  // The far end, where only a range is known.
  bool in_pod = false;
};

void ChangeLimits(const NewLimits& change, Limits& limits) {
  if (change.share && limits.share) limits.share = change.share;
  if (!change.limit) return;
  const auto old = limits.ContainerQuota();
  std::optional<Quota> quota;
  if (*change.limit) quota = QuotaFor(**change.limit, old ? old->period_us : kDefaultPeriodUs);
  const auto own = static_cast<size_t>(limits.own_levels);
  limits.quotas.resize(std::max(limits.quotas.size(), own + 1));
  for (size_t level = 0; level < own; ++level) {
    if (level + 1 == own || (old && limits.quotas[level] == old)) limits.quotas[level] = quota;
  }
  // The pod's quota is the sum of its containers', and exists only if each has one.
  if (auto& pod = limits.quotas[own]; change.in_pod && pod && old) {
    const double cpus = quota ? std::max(quota->cpus(), pod->cpus() - old->cpus() + quota->cpus()) : 0;
    pod = quota ? std::optional(QuotaFor(std::llround(cpus * 1000), pod->period_us)) : std::nullopt;
  }
}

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

// A count that depends on where in the range the request lies is not known.
void KeepWhatTheRangeAgreesOn(const ContainerFacts& facts, const NewLimits& change, ContainerReport& report) {
  for (size_t i = 0; i < facts.runtimes.size(); ++i) {
    Settings settings = facts.runtimes[i].settings;
    std::vector<Prediction> answers;
    for (int weight = change.share.value_or(1); weight <= change.other_share; ++weight) {
      settings.limits.share = weight;
      answers.push_back(Predict(facts.runtimes[i].sighting.runtime, settings));
    }
    RuntimeReport& runtime = report.runtimes[i];
    const Prediction agreed = Consensus(answers, "what its exact request is (give --kube-objects or request=)");
    if (agreed.cpus || !runtime.now.cpus) continue;
    runtime.now = agreed;
    runtime.cpus_at_start = runtime.fresh_cpus = std::nullopt;
    std::erase_if(report.findings, [&](const Finding& finding) { return finding.runtime == runtime.runtime.name; });
  }
  if (report.limits) report.limits->share.reset();
}

// The container starts afresh, so nothing that was observed of this run holds.
void ForgetThisRun(const ContainerReport& before, ContainerFacts& facts) {
  facts.history = {};
  for (size_t i = 0; i < facts.runtimes.size(); ++i) {
    auto& traits = facts.runtimes[i].sighting.runtime.traits;
    traits.erase(trait::kCompilerThreads);
    traits.erase(trait::kCollector);
    if (before.runtimes[i].now.basis != Basis::kOverride) traits.erase(trait::kObservedCpus);
  }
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
      return absl::InvalidArgumentError(
          absl::StrCat("--what-if: cannot read \"", part,
                       "\"; write it like request=500m,limit=2 or limit=none or weight-formula=quadratic"));
    }
  }
  if (change.request && change.limit && *change.limit && *change.request > *change.limit) {
    return absl::InvalidArgumentError("--what-if: the request is above the limit, which Kubernetes refuses");
  }
  return change;
}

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
  if (const auto quota = old.ContainerQuota(); quota && !facts.manifest.spec)
    spec.limit = std::llround(quota->cpus() * 1000);
  if (change.limit) spec.limit = *change.limit;
  if (change.request) spec.request = *change.request;
  const bool request_known = change.request || before.request;
  if (request_known && (!spec.request || (spec.request == 0 && !change.request))) spec.request = spec.limit;
  if (spec.limit && spec.request > spec.limit) {
    result.assumptions.emplace_back("Its request would be above its limit, which Kubernetes refuses.");
  }

  NewLimits limits{change.limit, std::nullopt, std::nullopt, facts.qos.has_value()};
  if (request_known && (change.request || change.formula || spec.request.value_or(0) != before.request)) {
    limits.share = ShareFor(spec.request.value_or(0), old.cgroup, formula);
    if (v2 && !change.formula)
      result.assumptions.push_back(absl::StrCat("The weight follows the ", FormulaName(formula), " formula."));
  } else if (v2 && old.share && formula != old_formula) {
    const auto [least, most] = SharesRange(*old.share, old_formula);
    limits.share = WeightFor(least, formula);
    if (WeightFor(most, formula) != limits.share) limits.other_share = WeightFor(most, formula);
    result.assumptions.push_back(absl::StrCat("Its request is not known. If today's weight is ",
                                              FormulaName(old_formula), ", the new one is ", *limits.share, " to ",
                                              WeightFor(most, formula), "."));
  }
  if (!v2 && change.formula)
    result.assumptions.emplace_back("cgroup v1 has no weights, so the formula changes nothing.");

  ChangeLimits(limits, *after.limits);
  for (RuntimeFacts& runtime : after.runtimes) {
    ChangeLimits(limits, runtime.settings.limits);
    if (runtime.sighting.runtime.override && change.limit) {
      result.assumptions.push_back(absl::StrCat(runtime.sighting.runtime.override->setting, " stays as it is."));
    }
  }
  if (change.request || change.limit) {
    // The new numbers are what the owner writes and the pod gets.
    after.manifest.from_template.reset();
    if (request_known) after.manifest.spec = spec;
  }
  ForgetThisRun(before, after);
  ContainerReport report = Diagnose(after);
  if (limits.other_share) KeepWhatTheRangeAgreesOn(after, limits, report);
  report.what_if = std::move(result);
  return report;
}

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

}  // namespace cpulens
