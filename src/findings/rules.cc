#include "findings/rules.h"

#include "runtimes/inputs.h"

namespace cpulens {

// Each is defined in its own file. Findings of one subject and severity are shown in this order.
#define CPULENS_FINDING_RULES(RULE) \
  RULE(kRewrittenOnAdmission)       \
  RULE(kSpecNotEnforced)            \
  RULE(kOutsidePodQuota)            \
  RULE(kExceedsLimit)               \
  RULE(kSharesReadAsUnset)          \
  RULE(kUndersized)                 \
  RULE(kPinnedBelowLimit)           \
  RULE(kBoundToFirstCpus)           \
  RULE(kRaySingleTask)              \
  RULE(kSizedByRequest)             \
  RULE(kWholeNode)                  \
  RULE(kChangedSinceStart)          \
  RULE(kPoolExceedsLimit)           \
  RULE(kPoolSpins)                  \
  RULE(kThrottledByLimit)           \
  RULE(kCapacityMismatch)

#define CPULENS_DECLARE_RULE(name) extern const FindingRule name;
#define CPULENS_LIST_RULE(name) &(name),
CPULENS_FINDING_RULES(CPULENS_DECLARE_RULE)  // NOLINT(readability-redundant-declaration)

namespace {

// Calls one function of every rule that has it.
template <typename Subject, typename Take>
void ApplyRules(std::optional<Finding> (*FindingRule::*function)(const Subject&), const Subject& subject,
                const Take& take) {
  for (const FindingRule* rule : AllRules()) {
    std::optional<Finding> finding = rule->*function != nullptr ? (rule->*function)(subject) : std::nullopt;
    if (!finding) continue;
    finding->kind = &rule->kind;
    take(*std::move(finding));
  }
}

// The maths libraries of one process share their threads, and all obey the first one's variable unless they are
// given one of their own.
bool IsSaidOfAnotherLibrary(const Finding& finding, const RuntimeReport& runtime, const ContainerReport& container) {
  if (KindOf(runtime.runtime).sizing != Sizing::kLibrary) return false;
  return absl::c_any_of(container.runtimes, [&](const RuntimeReport& other) {
    const auto& own_override = runtime.runtime.override;
    const bool alike = KindOf(other.runtime).sizing == Sizing::kLibrary && other.pid == runtime.pid &&
                       (!own_override || own_override == other.runtime.override);
    return alike && absl::c_any_of(container.findings, [&](const Finding& said) {
             return said.runtime == other.runtime.name && said.kind == finding.kind &&
                    said.severity == Severity::kWarning;
           });
  });
}

}  // namespace

const std::vector<const FindingRule*>& AllRules() {
  static const std::vector<const FindingRule*> kAll = {CPULENS_FINDING_RULES(CPULENS_LIST_RULE)};
  return kAll;
}

const Vocabulary& KnownNames() {
  static const Vocabulary kAll = [] {
    Vocabulary all = RuntimeSettings();
    for (const FindingRule* rule : AllRules()) {
      if (rule->of_node == nullptr) all.finding_kinds.emplace_back(rule->kind.name);
    }
    return all;
  }();
  return kAll;
}

void AddFindings(const ContainerFacts& facts, ContainerReport& report) {
  const PoolEvidence pools(facts, report.runtimes);
  const ContainerCase container{facts, report, pools};
  const auto add = [&](Finding finding) {
    finding.ignored = facts.manifest.ignored || facts.manifest.ignored_kinds.contains(finding.name());
    report.findings.push_back(std::move(finding));
  };
  ApplyRules(&FindingRule::of_spec, container, add);
  for (size_t i = 0; i < report.runtimes.size(); ++i) {
    RuntimeReport& runtime = report.runtimes[i];
    const RuntimeCase subject{container, runtime, KindOf(runtime.runtime), facts.runtimes[i].settings};
    ApplyRules(&FindingRule::of_runtime, subject, [&](Finding finding) {
      if (finding.quotes_reason) runtime.reason_in_finding = true;
      finding.runtime = runtime.runtime.name;
      if (auto& goal = finding.goal) {
        goal->runtime = i;
        goal->cpus = std::max(1, goal->cpus);
      }
      if (!IsSaidOfAnotherLibrary(finding, runtime, report)) add(std::move(finding));
    });
  }
  ApplyRules(&FindingRule::of_container, container, add);
  absl::c_stable_sort(report.findings, [](const Finding& a, const Finding& b) {
    return std::pair(a.severity, a.warns()) > std::pair(b.severity, b.warns());
  });
}

std::vector<Finding> FindingsOf(const NodeAccount& node) {
  std::vector<Finding> findings;
  ApplyRules(&FindingRule::of_node, node, [&](Finding finding) { findings.push_back(std::move(finding)); });
  return findings;
}

}  // namespace cpulens
