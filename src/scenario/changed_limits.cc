#include <absl/algorithm/container.h>

#include <algorithm>

#include "diagnosis/diagnose.h"
#include "findings/rules.h"
#include "model/phrases.h"
#include "scenario/kubelet.h"
#include "scenario/what_if.h"

namespace cpulens {
namespace {

// The shares that `formula` turns into this weight.
std::pair<int, int> SharesRange(int weight, WeightFormula formula) {
  const auto first_with = [&](int wanted) {
    int low = 2;
    for (int high = kMaxShares + 1; low < high;) {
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

class LimitChanger {
 public:
  LimitChanger(const ContainerReport& before, const WhatIf& change, const NodeModel& node, ContainerFacts& facts,
               std::vector<std::string>& assumptions)
      : before_(before),
        change_(change),
        node_(node),
        facts_(facts),
        assumptions_(assumptions),
        old_(facts.limits.value_or(Limits())),
        cgroup_(change.cgroup.value_or(old_.cgroup)),
        old_formula_(FormulaInUse(facts).value_or(node.formula())),
        was_exclusive_(HasExclusiveCpus(facts)) {}

  ChangedLimits Apply() {
    FindSpecs();
    const bool exclusive = WillBeExclusive();
    const std::optional<CpuList> cpuset = NewCpuset(exclusive);
    const auto [share, far_share] = NewShares();
    CgroupWrites writes{.share = share, .in_pod = facts_.qos.has_value()};
    if ((change_.limit || exclusive != was_exclusive_) && GetsQuota(exclusive)) writes.limit = spec_.limit;

    const auto rewrite = [&](Limits& limits) {
      if (cpuset && (limits.cpuset == old_.cpuset || limits.cpuset_cpus > cpuset->size())) {
        limits.cpuset = cpuset->ToString();
        limits.cpuset_cpus = cpuset->size();
      }
      limits.cgroup = cgroup_;
      limits.online_cpus = change_.node_cpus.value_or(limits.online_cpus);
      Write(writes, limits);
    };
    rewrite(facts_.limits.emplace(old_));
    for (RuntimeFacts& runtime : facts_.runtimes) {
      rewrite(runtime.settings.limits);
      if (cgroup_ != old_.cgroup) Remount(runtime.settings);
    }
    ChangeManifest();
    ChangeNode();
    return {spec_, far_share};
  }

 private:
  bool resources_change() const { return change_.request || change_.limit; }

  void FindSpecs() {
    const Manifest& manifest = facts_.manifest;
    old_spec_ = manifest.spec.value_or(CpuResources{before_.request, std::nullopt});
    if (!manifest.spec) {
      if (const auto quota = old_.ContainerQuota()) old_spec_.limit = LimitBehind(*quota);
      if (was_exclusive_) old_spec_.limit = Millicpus{1000} * old_.cpuset_cpus;
      if (facts_.qos == Qos::kGuaranteed && old_spec_.limit) old_spec_.request = old_spec_.limit;
    }
    request_known_ = change_.request || before_.request || old_spec_.request;
    // A cgroup shows "no request" as 0.
    if (old_spec_.request == 0) old_spec_.request.reset();
    spec_ = old_spec_;
    const auto& written = manifest.from_template;
    const bool request_is_copy = written && !written->request && written->limit && Admit(*written) == old_spec_;
    if (change_.limit && request_is_copy) spec_.request.reset();
    if (change_.limit) spec_.limit = *change_.limit;
    if (change_.request) spec_.request = *change_.request;
    if (request_known_ && resources_change()) spec_ = Admit(spec_);
    if (IsRefused(spec_)) assumptions_.emplace_back("Its request would be above its limit, which Kubernetes refuses.");
  }

  bool WillBeGuaranteed() const {
    const bool rest_is = facts_.qos == Qos::kGuaranteed || facts_.manifest.guaranteed_but_for_cpu;
    return rest_is && spec_.limit && spec_.request == spec_.limit;
  }

  bool WillBeExclusive() const {
    if (!resources_change()) return was_exclusive_;
    return (was_exclusive_ || node_.gives_exclusive_cpus()) && WillBeGuaranteed() &&
           spec_.limit.value_or(0) % 1000 == 0 && facts_.manifest.pod_level == CpuResources();
  }

  // Nothing if it stays. Which CPUs a new node would give is not known, only how many.
  std::optional<CpuList> NewCpuset(bool exclusive) {
    const int online = change_.node_cpus.value_or(old_.online_cpus);
    CpuList cpus = CpuList::Parse(old_.cpuset).value_or(CpuList::First(old_.cpuset_cpus));
    if (exclusive) {
      const int wanted = std::min(WholeCpus(spec_.limit.value_or(1000)), online);
      if (was_exclusive_ && wanted == old_.cpuset_cpus) return std::nullopt;
      assumptions_.push_back(absl::StrCat("It is Guaranteed, and gets ", Cpus(wanted), " to itself."));
      return CpuList::First(wanted);
    }
    if (was_exclusive_) {
      assumptions_.emplace_back("It no longer has exclusive CPUs, and joins the shared pool.");
      cpus = node_.shared_cpus().empty() ? CpuList::First(old_.online_cpus) : cpus.Unite(node_.shared_cpus());
    }
    if (online == old_.online_cpus) return was_exclusive_ ? std::optional(cpus) : std::nullopt;
    const bool own_choice = !facts_.qos && cpus.size() < old_.online_cpus;
    if (own_choice) return cpus.size() <= online ? cpus : CpuList::First(online);
    return CpuList::First(std::max(1, online - (old_.online_cpus - cpus.size())));
  }

  // A node that does not enforce this limit will not enforce another.
  bool GetsQuota(bool exclusive) {
    if (old_.ContainerQuota()) return true;
    if (was_exclusive_ && exclusive) return false;
    const bool unenforced = !facts_.can_have_quota || absl::c_any_of(before_.findings, [](const Finding& finding) {
      return finding.kind == &kSpecNotEnforced.kind;
    });
    if (unenforced) assumptions_.emplace_back("This node enforces no limit.");
    return !unenforced;
  }

  // The share to write, if any, and the far end of its range.
  std::pair<std::optional<int>, std::optional<int>> NewShares() {
    const WeightFormula formula = change_.formula.value_or(old_formula_);
    const bool v2 = cgroup_ == CgroupVersion::kV2;
    const bool converts = cgroup_ != old_.cgroup || (v2 && formula != old_formula_);
    const bool new_request = change_.request || spec_.request != old_spec_.request;
    if (!v2 && change_.formula) assumptions_.emplace_back("cgroup v1 has no weights, so the formula changes nothing.");
    if (!old_.share || (!converts && !new_request && !change_.formula)) return {};
    if (v2 && !change_.formula)
      assumptions_.push_back(absl::StrCat("The weight follows the ", FormulaName(formula), " formula."));
    if (request_known_) return {ShareFor(spec_.request.value_or(0), cgroup_, formula), std::nullopt};
    if (!converts) return {};

    const bool was_v1 = old_.cgroup == CgroupVersion::kV1;
    // Outside a pod, the default means that nothing is written.
    if (!before_.in_pod() && old_.share == (was_v1 ? kDefaultShares : kDefaultWeight))
      return {v2 ? kDefaultWeight : kDefaultShares, std::nullopt};
    if (was_v1) return {WeightFor(*old_.share, formula), std::nullopt};
    auto [least, most] = SharesRange(*old_.share, old_formula_);
    if (v2) std::tie(least, most) = std::pair(WeightFor(least, formula), WeightFor(most, formula));
    assumptions_.push_back(absl::StrCat("Its request is not known. If today's weight is ", FormulaName(old_formula_),
                                        ", the new ", v2 ? "one is " : "shares are ", least, " to ", most, "."));
    return {least, least == most ? std::nullopt : std::optional(most)};
  }

  // containerd and CRI-O give a cgroup namespace on v2 alone, and none to a privileged container.
  void Remount(Settings& settings) const {
    const View old = settings.view;
    settings.view =
        ViewIn(facts_.manifest.privileged ? CgroupNamespace::kHost : UsualNamespace(cgroup_), settings.limits);
    if (!old.outside_mount) settings.view.access = old.access;
    settings.view.last_mount = old.last_mount;
    settings.view.online_list = old.online_list;
    settings.view.proc_stat = old.proc_stat;
    settings.gaps.cpuacct_on_v1 = settings.gaps.cpuset_on_v1 = settings.gaps.memory_on_v1 = false;
  }

  // The new numbers are what the owner writes and the pod gets. What admission did to the others stays.
  void ChangeManifest() {
    Manifest& manifest = facts_.manifest;
    manifest.may_be_resized = manifest.may_be_resized || before_.LastResize();
    if (!resources_change()) return;
    for (std::optional<CpuResources>* written : {&manifest.from_template, &manifest.newer_template}) {
      if (*written && change_.limit) (*written)->limit = *change_.limit;
      if (*written && change_.request) (*written)->request = *change_.request;
    }
    if (request_known_ || manifest.spec) manifest.spec = spec_;
    if (facts_.qos) facts_.qos = WillBeGuaranteed() ? Qos::kGuaranteed : Qos::kBurstable;
  }

  void ChangeNode() {
    if (!change_.node_cpus) return;
    const int more = *change_.node_cpus - old_.online_cpus;
    if (auto& cores = facts_.node_cores) cores = std::max(1, *cores * *change_.node_cpus / old_.online_cpus);
    if (auto& allocatable = facts_.manifest.node_allocatable)
      allocatable = std::max<Millicpus>(1, *allocatable + Millicpus{1000} * more);
  }

  const ContainerReport& before_;
  const WhatIf& change_;
  const NodeModel& node_;
  ContainerFacts& facts_;
  std::vector<std::string>& assumptions_;
  const Limits old_;
  const CgroupVersion cgroup_;
  const WeightFormula old_formula_;
  const bool was_exclusive_;
  CpuResources old_spec_;
  CpuResources spec_;
  bool request_known_ = false;
};

}  // namespace

ChangedLimits ChangeLimits(const ContainerReport& before, const WhatIf& change, const NodeModel& node,
                           ContainerFacts& facts, std::vector<std::string>& assumptions) {
  return LimitChanger(before, change, node, facts, assumptions).Apply();
}

}  // namespace cpulens
