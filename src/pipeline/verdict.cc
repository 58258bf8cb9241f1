#include "pipeline/verdict.h"

#include <absl/hash/hash.h>

#include <algorithm>

#include "model/facts_fields.h"

namespace cpulens {
namespace {

size_t HashDiagnosis(const ContainerReport& report) {
  const ContainerReport& now = report.what_if ? *report.what_if->before : report;
  std::string text = absl::StrCat(now.LastResize().has_value(), now.HadLargerQuota(),
                                  now.constraint ? Name(now.constraint->state) : "",
                                  now.constraint && now.constraint->throttled_at_times);
  for (const Spin& spin : now.spins) absl::StrAppend(&text, spin.overridden);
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

// Of all that CPULENS_FIELDS lists, but for a runtime's details.
template <typename T>
size_t HashFields(size_t hash, const T& value) {
  if constexpr (IsOptional<T>) {
    return value ? HashFields(hash, *value) : hash + 1;
  } else if constexpr (std::same_as<T, Details>) {
    return hash;
  } else if constexpr (HasFields<T>) {
    ForEachField(&value, [&](string_view, auto field) { return hash = HashFields(hash, value.*field), false; });
    return hash;
  } else if constexpr (requires { value.begin()->second; }) {
    for (const auto& [key, member] : value) hash = HashFields(HashFields(hash, key), member);
    return hash;
  } else if constexpr (requires { value.begin(); } && !std::same_as<T, std::string>) {
    for (const auto& element : value) hash = HashFields(hash, element);
    return hash;
  } else {
    return absl::HashOf(hash, value);
  }
}

// Without what tells two alike replicas apart. Any other field, and any new one, makes a difference.
ContainerFacts Anonymous(ContainerFacts facts) {
  facts.identity.pod = facts.identity.id = facts.cgroup_path = "";
  facts.history = {};
  facts.problems.clear();
  facts.threads = 0;
  for (RuntimeFacts& runtime : facts.runtimes) {
    DetectedRuntime& detected = runtime.detected;
    detected.process = {};
    detected.start = {};
    detected.peers.clear();
  }
  for (Pool& pool : facts.pools) {
    pool.holder = 0;
    for (Pool::Owner& owner : pool.owners) owner.pid = 0;
  }
  return facts;
}

std::string WorkloadOfRow(const ContainerFacts& facts, const std::string& node) {
  if (!facts.manifest.workload.kind.empty() || facts.identity.pod.empty()) return facts.manifest.workload.Label();
  string_view name = facts.identity.pod;
  const bool on_each_node = facts.manifest.obstacle == Obstacle::kStaticPod && absl::ConsumeSuffix(&name, "-" + node);
  return absl::StrCat("Pod/", name, on_each_node ? "-*" : "");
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

size_t HashVerdict(const Verdict& verdict) {
  const PoolSizes& sizes = verdict.pools;
  size_t hash = absl::HashOf(verdict.diagnosis, verdict.request, verdict.limit, verdict.allowed, sizes.node_cpus,
                             verdict.setup.of_template, verdict.setup.of_runtimes);
  for (const Verdict::Program& program : verdict.runtimes) hash = absl::HashOf(hash, program.version, program.cpus);
  for (const PoolSizes::OfPool& pool : sizes.pools) hash = absl::HashOf(hash, pool.key, pool.size);
  return hash;
}

size_t HashSetup(const ContainerFacts& facts) {
  size_t hash = HashFields(HashFields(0, facts.manifest), facts.platform);
  for (const RuntimeFacts& runtime : facts.runtimes) hash = HashFields(hash, runtime.detected.runtime);
  return hash;
}

std::string RowOf(const ContainerFacts& facts, const std::string& node) {
  return absl::StrCat(facts.identity.pod_namespace, "\n", WorkloadOfRow(facts, node), "\n", facts.identity.container);
}

bool Example::IsSetUpLike(const ContainerFacts& facts) const {
  return facts.manifest == facts_.manifest && facts.platform == facts_.platform &&
         std::equal(
             facts.runtimes.begin(), facts.runtimes.end(), facts_.runtimes.begin(), facts_.runtimes.end(),
             [](const RuntimeFacts& a, const RuntimeFacts& b) { return a.detected.runtime == b.detected.runtime; });
}

bool Example::IsLike(const ContainerFacts& facts, const NodeTraits& traits) const {
  return traits == traits_ && Anonymous(facts) == Anonymous(facts_);
}

const std::shared_ptr<const ContainerReport>& Example::Report(const std::optional<WhatIf>& change) {
  if (!report_) report_ = std::make_shared<const ContainerReport>(Explain(facts_, {NodeModel(traits_), change}));
  return report_;
}

std::shared_ptr<Example> Examples::For(ContainerFacts facts, const NodeTraits& traits, size_t diagnosis) {
  if (latest_.size() >= prune_at_) {
    std::erase_if(latest_, [](const auto& entry) { return entry.second.expired(); });
    prune_at_ = std::max(prune_at_, 2 * latest_.size());
  }
  const std::string key = absl::StrCat(facts.identity.pod_namespace, "\n", facts.identity.container, "\n",
                                       facts.manifest.image, "\n", diagnosis);
  std::weak_ptr<Example>& latest = latest_[key];
  std::shared_ptr<Example> example = latest.lock();
  if (!example || !example->IsLike(facts, traits))
    latest = example = std::make_shared<Example>(std::move(facts), traits);
  return example;
}

}  // namespace cpulens
