// The findings that compare a runtime's count with its limits.
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cmath>

#include "diagnosis/diagnose.h"
#include "model/phrases.h"
#include "runtimes/kinds.h"

namespace cpulens {
namespace {

class RuntimeJudge {
 public:
  RuntimeJudge(RuntimeReport& runtime, ContainerReport& container)
      : runtime_(runtime),
        container_(container),
        limits_(runtime.limits),
        kind_(KindOf(runtime.runtime)),
        quota_(limits_.EffectiveQuota()),
        request_(container.request) {}

  void Judge() {
    if (const auto cpus = runtime_.cpus()) {
      ExceedsLimit(*cpus);
      SharesReadAsUnset(*cpus);
      Undersized(*cpus);
      OfItsOwnKind(*cpus);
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
    const int threads = runtime_.threads - kind_.processes.idle_threads;
    // n, n+1 and 2n+1 are the usual formulas. A single child is as likely to be a launcher's.
    if (cpus > 1 && workers >= cpus && workers <= 2 * cpus + 2) {
      return absl::StrCat(" It runs ", workers, " worker processes, which fits that count.");
    }
    const bool library = kind_.sizing == Sizing::kLibrary;
    if (cpus > 2 && threads >= cpus && (library || threads <= cpus + kHelperThreads)) {
      return absl::StrCat(" It runs ", runtime_.threads, " threads, which fits that count.");
    }
    return std::nullopt;
  }

  // A warning where the count sizes something.
  Severity Harm(int cpus, std::string& why) const {
    if (kind_.sizing == Sizing::kOwnPools) return Severity::kWarning;
    const auto evidence = EvidenceOfUse(cpus);
    why += evidence.value_or(" Nothing shows that a pool was sized by it.");
    return evidence ? Severity::kWarning : Severity::kInfo;
  }

  // Where the runtime cannot be asked from outside, the quota is what can be confirmed.
  void Add(Finding finding) {
    finding.confirm =
        kind_.confirm != nullptr ? Confirmation{kind_.confirm(runtime_.runtime)} : ShowQuota(limits_.cgroup);
    finding.runtime = kind_.names.id;
    container_.findings.push_back(std::move(finding));
  }

  void Add(const char* kind, Severity severity, std::string why, Target target) {
    target.cpus = std::max(1, target.cpus);
    Add({kind, severity, std::move(why), kind_.advise(runtime_.runtime, target)});
  }

  // For a finding's own words.
  std::string QuoteReason() {
    runtime_.reason_in_finding = true;
    return runtime_.Reason();
  }

  std::string Counts(int cpus) const { return absl::StrCat(runtime_.title, " counts ", Cpus(cpus)); }
  int RequestedCpus() const { return std::max(1, WholeCpus(request_.value_or(0))); }
  std::string WithRequest() const {
    if (!request_) return "";
    return *request_ == 0 ? " with no request" : absl::StrCat(" with a request of ", FormatQuantity(*request_));
  }

  void ExceedsLimit(int cpus) {
    if (!quota_ || cpus < 2 * quota_->RoundedUp() || cpus < quota_->RoundedUp() + 2) return;
    std::string why =
        absl::StrCat(Counts(cpus), " but may use ", quota_->cpus(), ", so busy threads get throttled. ", QuoteReason());
    const Severity severity = Harm(cpus, why);
    Add("exceeds_limit", severity, std::move(why), {quota_->RoundedUp()});
  }

  void SharesReadAsUnset(int cpus) {
    // One exclusive CPU has shares of 1024 too, and gives the right count.
    if (runtime_.cause() != Cause::kSharesReadAsUnset || cpus <= RequestedCpus()) return;
    // Outside Kubernetes these shares do mean that nothing was set.
    Add("shares_read_as_unset", container_.in_pod ? Severity::kWarning : Severity::kInfo,
        absl::StrCat(Counts(cpus), WithRequest(), ". ", QuoteReason(),
                     " A slightly different request would give it a count near that request."),
        {.cpus = RequestedCpus(), .shares_read_as_unset = true});
  }

  void Undersized(int cpus) {
    const bool deliberate = runtime_.cause() == Cause::kOverride || runtime_.runtime.override ||
                            (kind_.is_deliberate != nullptr && kind_.is_deliberate(runtime_.runtime, cpus));
    const double granted = std::max(quota_ ? quota_->cpus() : 0, ToCpus(request_.value_or(0)));
    const double usable = std::min(granted, limits_.EffectiveCpus());
    if (deliberate || 2.0 * cpus > usable) return;
    std::string why = absl::StrCat(Counts(cpus), " although it has ", usable,
                                   cpus == 0 ? ", so no task is ever scheduled on it. " : ". ", QuoteReason());
    const Severity severity = Harm(cpus, why);
    Add("undersized", severity, std::move(why), {static_cast<int>(std::ceil(usable))});
  }

  void SizedByRequest(int cpus) {
    if (runtime_.cause() != Cause::kShares) return;
    Add("sized_by_request", Severity::kInfo,
        absl::StrCat(Counts(cpus), WithRequest(), ". ", QuoteReason(),
                     " A new request, runtime version or container runtime can change the count unnoticed."),
        {quota_ ? quota_->RoundedUp() : std::max(RequestedCpus(), request_ ? 1 : cpus)});
  }

  void WholeNode(int cpus) {
    if (quota_ || !request_ || cpus < 4 * RequestedCpus()) return;
    Add("whole_node", Severity::kInfo,
        absl::StrCat(Counts(cpus), WithRequest(), " and no limit. That is harmless while the node has CPUs to spare."),
        {RequestedCpus()});
  }

  void OfItsOwnKind(int cpus) {
    if (kind_.own_finding == nullptr) return;
    if (auto finding = kind_.own_finding(runtime_.runtime, cpus)) Add(*std::move(finding));
  }

  void ChangedSinceStart(int fresh) {
    const auto& range = runtime_.start_range;
    if (!runtime_.cpus_at_start && !range) return;
    // With only a range, its nearest end gives the least that has changed.
    const int start = range ? std::clamp(fresh, range->least, range->most) : runtime_.cpus_at_start.value_or(fresh);
    if (start == fresh) return;
    std::string why = absl::StrCat(
        runtime_.title, " started with ", range ? Describe(*range) : Cpus(start),
        runtime_.by_rule.fixed_at_start ? " and would count " : " and counts ", fresh, " now. The change came ",
        runtime_.changed_at ? "at " + FormatUtc(*runtime_.changed_at) : "at a time that cpulens did not see", ". ",
        runtime_.by_rule.resizes_itself ? "It resizes itself, but pools that the application sized at start do not."
                                        : "What it sized at start keeps the old size.");
    if (runtime_.start_contradicted) absl::StrAppend(&why, " ", runtime_.start_evidence);
    const bool twofold = std::max(start, fresh) >= 2 * std::min(start, fresh);
    const Severity severity = twofold && !runtime_.by_rule.resizes_itself ? Harm(start, why) : Severity::kInfo;
    Add({"changed_since_start", severity, std::move(why), {{RestartOnResize()}}});
  }

  RuntimeReport& runtime_;
  ContainerReport& container_;
  const Limits& limits_;
  const RuntimeKind& kind_;
  const std::optional<Quota> quota_;
  const std::optional<Millicpus> request_;
};

}  // namespace

void AddRuntimeFindings(RuntimeReport& runtime, ContainerReport& container) {
  RuntimeJudge(runtime, container).Judge();
}

}  // namespace cpulens
