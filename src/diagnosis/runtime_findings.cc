// The findings that compare a runtime's count with its limits.
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cmath>

#include "diagnosis/diagnose.h"
#include "runtimes/counting.h"
#include "runtimes/rules.h"

namespace cpulens {
namespace {

class RuntimeJudge {
 public:
  RuntimeJudge(const RuntimeReport& runtime, ContainerReport& container)
      : runtime_(runtime),
        container_(container),
        limits_(runtime.limits),
        rule_(*FindRule(runtime.runtime.name)),
        title_(Describe(runtime.runtime)),
        quota_(limits_.EffectiveQuota()),
        request_(container.request) {}

  void Judge() {
    if (const auto cpus = runtime_.now.cpus) {
      ExceedsLimit(*cpus);
      SharesReadAsUnset(*cpus);
      Undersized(*cpus);
      RaySingleTask(*cpus);
      SizedByRequest(*cpus);
      WholeNode(*cpus);
    }
    if (runtime_.fresh_cpus) ChangedSinceStart(*runtime_.fresh_cpus);
  }

 private:
  // For a runtime that builds no pool by itself: what shows that the application sized one by `cpus`.
  std::optional<std::string> EvidenceOfUse(int cpus) const {
    constexpr int kHelperThreads = 4;
    const int workers = runtime_.workers;
    const int threads = runtime_.threads - rule_.idle_threads;
    // n, n+1 and 2n+1 are the usual formulas. A single child is as likely to be a launcher's.
    if (cpus > 1 && workers >= cpus && workers <= 2 * cpus + 2) {
      return absl::StrCat(" It runs ", workers, " worker processes, which fits that count.");
    }
    const bool library = rule_.idle_threads == 0;
    if (cpus > 2 && threads >= cpus && (library || threads <= cpus + kHelperThreads)) {
      return absl::StrCat(" It runs ", runtime_.threads, " threads, which fits that count.");
    }
    return std::nullopt;
  }

  // A warning where the count sizes something.
  Severity Harm(int cpus, std::string& why) const {
    if (rule_.pools == Pools::kAlways) return Severity::kWarning;
    const auto evidence = EvidenceOfUse(cpus);
    why += evidence.value_or(" Nothing shows that a pool was sized by it.");
    return evidence ? Severity::kWarning : Severity::kInfo;
  }

  // Where the runtime cannot be asked from outside, the quota is what can be confirmed.
  Advice Advise(int cpus) const {
    Advice advice = rule_.advise(runtime_.runtime, std::max(1, cpus));
    if (advice.confirm.empty()) advice.confirm = QuotaCommand(limits_.cgroup);
    return advice;
  }

  void Add(const char* kind, Severity severity, std::string why, int better_cpus, string_view alternative = "") {
    Advice advice = Advise(better_cpus);
    if (!alternative.empty()) absl::StrAppend(&advice.fix, "\n", alternative);
    container_.findings.push_back(
        {kind, severity, std::move(why), std::move(advice.fix), std::move(advice.confirm), rule_.name});
  }

  std::string Counts(int cpus) const { return absl::StrCat(title_, " counts ", Cpus(cpus)); }
  int RequestedCpus() const { return std::max(1, WholeCpus(request_.value_or(0))); }
  std::string WithRequest() const {
    if (!request_) return "";
    return *request_ == 0 ? " with no request" : absl::StrCat(" with a request of ", FormatQuantity(*request_));
  }

  void ExceedsLimit(int cpus) {
    if (!quota_ || cpus < 2 * quota_->RoundedUp() || cpus < quota_->RoundedUp() + 2) return;
    std::string why = absl::StrCat(Counts(cpus), " but may use ", quota_->cpus(), ", so busy threads get throttled. ",
                                   runtime_.now.reason);
    const Severity severity = Harm(cpus, why);
    Add("exceeds_limit", severity, std::move(why), quota_->RoundedUp());
  }

  void SharesReadAsUnset(int cpus) {
    // One exclusive CPU has shares of 1024 too, and gives the right count.
    if (runtime_.now.basis != Basis::kSharesReadAsUnset || cpus <= RequestedCpus()) return;
    // Outside Kubernetes these shares do mean that nothing was set.
    Add("shares_read_as_unset", container_.in_pod ? Severity::kWarning : Severity::kInfo,
        absl::StrCat(Counts(cpus), WithRequest(), ". ", runtime_.now.reason,
                     " A slightly different request would give it a count near that request."),
        RequestedCpus(), "Or set a CPU limit, which this JVM prefers to shares.");
  }

  void Undersized(int cpus) {
    const bool deliberate = runtime_.now.basis == Basis::kOverride || runtime_.runtime.override ||
                            (cpus == 0 && runtime_.runtime.Has(trait::kRayHead));
    const double granted = std::max(quota_ ? quota_->cpus() : 0, ToCpus(request_.value_or(0)));
    const double usable = std::min(granted, limits_.EffectiveCpus());
    if (deliberate || 2.0 * cpus > usable) return;
    std::string why = absl::StrCat(Counts(cpus), " although it has ", usable,
                                   cpus == 0 ? ", so no task is ever scheduled on it. " : ". ", runtime_.now.reason);
    const Severity severity = Harm(cpus, why);
    Add("undersized", severity, std::move(why), static_cast<int>(std::ceil(usable)));
  }

  void SizedByRequest(int cpus) {
    if (runtime_.now.basis != Basis::kShares) return;
    Add("sized_by_request", Severity::kInfo,
        absl::StrCat(Counts(cpus), WithRequest(), ". ", runtime_.now.reason,
                     " A new request, runtime version or container runtime can change the count unnoticed."),
        quota_ ? quota_->RoundedUp() : std::max(RequestedCpus(), request_ ? 1 : cpus));
  }

  void WholeNode(int cpus) {
    if (quota_ || !request_ || cpus < 4 * RequestedCpus()) return;
    Add("whole_node", Severity::kInfo,
        absl::StrCat(Counts(cpus), WithRequest(), " and no limit. That is harmless while the node has CPUs to spare."),
        RequestedCpus());
  }

  void RaySingleTask(int cpus) {
    if (cpus != 1 || runtime_.runtime.resources.empty()) return;
    const auto& [name, amount] = *runtime_.runtime.resources.begin();
    container_.findings.push_back(
        {"ray_single_task", Severity::kWarning,
         absl::StrCat("This Ray node offers 1 CPU beside the custom resource ", name, " (", amount,
                      "). A task that asks for a fraction of that resource still takes the default 1 CPU, so tasks run "
                      "one at a time and the autoscaler starts a new pod for the next."),
         "Give the task a fraction of a CPU as well:\n  @ray.remote(num_cpus=0.2, resources={...})\n"
         "Or raise the group's CPU limit, or its rayStartParams num-cpus.",
         "ray status", rule_.name});
  }

  void ChangedSinceStart(int fresh) {
    const auto& range = runtime_.start_range;
    if (!runtime_.cpus_at_start && !range) return;
    // With only a range, its nearest end gives the least that has changed.
    const int start = range ? std::clamp(fresh, range->least, range->most) : runtime_.cpus_at_start.value_or(fresh);
    if (start == fresh) return;
    std::string why = absl::StrCat(
        title_, " started with ", range ? absl::StrCat(range->least, " to ", Cpus(range->most)) : Cpus(start),
        runtime_.now.fixed_at_start ? " and would count " : " and counts ", fresh, " now. The change came ",
        runtime_.changed_at ? "at " + FormatUtc(*runtime_.changed_at) : "at a time that cpulens did not see", ". ",
        runtime_.now.resizes_itself ? "It resizes itself, but pools that the application sized at start do not."
                                    : "What it sized at start keeps the old size.");
    if (runtime_.start_contradicted) absl::StrAppend(&why, " ", runtime_.start_evidence);
    const bool twofold = std::max(start, fresh) >= 2 * std::min(start, fresh);
    const Severity severity = twofold && !runtime_.now.resizes_itself ? Harm(start, why) : Severity::kInfo;
    container_.findings.push_back({"changed_since_start", severity, std::move(why),
                                   "Restart the pod. To have future resizes restart it, add to the container:\n"
                                   "  resizePolicy:\n  - resourceName: cpu\n    restartPolicy: RestartContainer",
                                   Advise(fresh).confirm, rule_.name});
  }

  const RuntimeReport& runtime_;
  ContainerReport& container_;
  const Limits& limits_;
  const Rule& rule_;
  const std::string title_;
  const std::optional<Quota> quota_;
  const std::optional<Millicpus> request_;
};

}  // namespace

void AddRuntimeFindings(const RuntimeReport& runtime, ContainerReport& container) {
  RuntimeJudge(runtime, container).Judge();
}

}  // namespace cpulens
