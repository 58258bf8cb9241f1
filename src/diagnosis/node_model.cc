#include "diagnosis/node_model.h"

namespace cpulens {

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

bool HasExclusiveCpus(const ContainerFacts& facts) {
  if (facts.qos != Qos::kGuaranteed || !facts.limits || facts.limits->cpuset_cpus == facts.limits->online_cpus)
    return false;
  const int cpus = facts.limits->cpuset_cpus;
  if (facts.manifest.spec) return facts.manifest.spec->limit == Millicpus{1000} * cpus;
  const auto quota = facts.limits->ContainerQuota();
  return !quota || quota->cpus() == cpus;
}

NodeModel::NodeModel(const NodeTraits& traits)
    : quadratic_lead_(traits.quadratic_weights ? 1 : 0),
      shared_cpus_(CpuList::Parse(traits.shared_cpuset).value_or(CpuList())),
      gives_exclusive_cpus_(traits.gives_exclusive_cpus) {}

NodeTraits NodeModel::Traits() const {
  return {formula() == WeightFormula::kQuadratic, shared_cpus_.ToString(), gives_exclusive_cpus_};
}

void NodeModel::Add(const ContainerFacts& facts) {
  if (const auto formula = FormulaInUse(facts)) quadratic_lead_ += formula == WeightFormula::kQuadratic ? 1 : -1;
  if (!facts.qos || !facts.limits) return;
  if (HasExclusiveCpus(facts)) {
    gives_exclusive_cpus_ = true;
  } else {
    shared_cpus_ = shared_cpus_.Unite(CpuList::Parse(facts.limits->cpuset).value_or(CpuList()));
  }
}

}  // namespace cpulens
