// The findings that compare a runtime's count with its limits.
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cmath>

#include "diagnosis/diagnose.h"
#include "model/phrases.h"
#include "runtimes/kinds.h"

namespace cpulens {
namespace {

constexpr const char* kNoPool = "Nothing shows that a pool was sized by it.";

class RuntimeJudge {
 public:
  RuntimeJudge(RuntimeReport& runtime, const PoolEvidence& pools, ContainerReport& container)
      : runtime_(runtime),
        pools_(pools),
        container_(container),
        limits_(runtime.limits),
        kind_(KindOf(runtime.runtime)),
        quota_(limits_.EffectiveQuota()),
        request_(container.request) {}

  void Judge() {
    // For the moment that it needs to follow its limits, its count says nothing.
    if (runtime_.origin != Origin::kCatchingUp) JudgeCount();
    if (runtime_.fresh_cpus) ChangedSinceStart(*runtime_.fresh_cpus);
  }

 private:
  void JudgeCount() {
    const auto cpus = runtime_.cpus();
    ExceedsLimit(cpus || !runtime_.start_read ? cpus : runtime_.cpus_at_start);
    if (!cpus) return;
    SharesReadAsUnset(*cpus);
    Undersized(*cpus);
    OfItsOwnKind(*cpus);
    SizedByRequest(*cpus);
    WholeNode(*cpus);
  }

  // A warning where the count sizes something.
  Severity Harm(int cpus, std::string& why) const {
    if (kind_.sizing == Sizing::kOwnPools) return Severity::kWarning;
    const auto fit = pools_.SizedBy(runtime_, cpus);
    absl::StrAppend(&why, " ", fit ? Describe(*fit) : kNoPool);
    return fit ? Severity::kWarning : Severity::kInfo;
  }

  // The maths libraries of one process share their threads, and all obey the first one's variable unless they are
  // given one of their own.
  bool IsSaidOfAnotherLibrary(const Finding& finding) const {
    if (kind_.sizing != Sizing::kLibrary) return false;
    return std::any_of(container_.runtimes.begin(), container_.runtimes.end(), [&](const RuntimeReport& other) {
      const auto& own_override = runtime_.runtime.override;
      const bool alike = KindOf(other.runtime).sizing == Sizing::kLibrary && other.pid == runtime_.pid &&
                         (!own_override || own_override == other.runtime.override);
      return alike && std::any_of(container_.findings.begin(), container_.findings.end(), [&](const Finding& said) {
               return said.runtime == other.runtime.name && said.kind == finding.kind &&
                      said.severity == Severity::kWarning;
             });
    });
  }

  // Where the runtime cannot be asked from outside, the quota is what can be confirmed.
  void Add(Finding finding) {
    if (IsSaidOfAnotherLibrary(finding)) return;
    finding.confirm =
        kind_.confirm != nullptr ? Confirmation{kind_.confirm(runtime_.runtime)} : ShowQuota(limits_.cgroup);
    finding.runtime = kind_.names.id;
    container_.findings.push_back(std::move(finding));
  }

  void Add(const char* kind, Severity severity, std::string why, Target target) {
    target.cpus = std::max(1, target.cpus);
    Add({kind, severity, std::move(why), Advise(target)});
  }

  Fix Advise(Target target) const {
    Fix fix = kind_.advise(runtime_.runtime, target);
    if (runtime_.may_have_chosen()) {
      fix.cautions.push_back(
          absl::StrCat("The program ", runtime_.origin == Origin::kProgram ? "chose" : "may have chosen",
                       " its count for itself, so a variable may not help: look for its own setting."));
    }
    return fix;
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

  void ExceedsLimit(std::optional<int> cpus) {
    const bool in_excess = cpus && IsInExcess(*cpus, quota_);
    const std::vector<PoolFit> fits = pools_.InExcess(runtime_);
    if (!quota_ || (!in_excess && fits.empty())) return;
    const Target target{quota_->RoundedUp()};
    std::string why = in_excess ? absl::StrCat(Counts(*cpus), " but may use ", quota_->cpus(),
                                               ", so busy threads get throttled. ", QuoteReason())
                                : absl::StrCat(runtime_.title, " may use ", Cpus(quota_->cpus()),
                                               ", so a larger pool gets throttled when it is busy.");
    if (kind_.sizing == Sizing::kOwnPools) return Add("exceeds_limit", Severity::kWarning, std::move(why), target);
    absl::StrAppend(&why, " ", fits.empty() ? kNoPool : DescribePools(fits));
    if (fits.empty()) return Add("exceeds_limit", Severity::kInfo, std::move(why), target);
    // An override that is right already has been tried.
    const bool may_help = in_excess || !runtime_.runtime.override;
    Add({"exceeds_limit", fits.front().convincing ? Severity::kWarning : Severity::kInfo, std::move(why),
         FixPools(fits, target, may_help ? std::optional(Advise(target)) : std::nullopt)});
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
    const bool may_have_chosen = runtime_.origin == Origin::kRuleUnknown && !runtime_.settled;
    const bool deliberate = runtime_.cause() == Cause::kOverride || runtime_.runtime.override || may_have_chosen ||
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
        runtime_.title, runtime_.start_doubted ? " may have started with " : " started with ",
        range ? Describe(*range) : Cpus(start), runtime_.by_rule.fixed_at_start ? " and would count " : " and counts ",
        fresh, " now. The change came ",
        runtime_.changed_at ? "at " + FormatUtc(*runtime_.changed_at) : "at a time that cpulens did not see", ". ",
        runtime_.by_rule.resizes_itself ? "It resizes itself, but pools that the application sized at start do not."
                                        : "What it sized at start keeps the old size.");
    if (runtime_.start_contradicted) absl::StrAppend(&why, " ", runtime_.start_evidence);
    if (runtime_.start_doubted)
      absl::StrAppend(&why, " Its limits also moved around its start, so that count is a guess.");
    const bool twofold = std::max(start, fresh) >= 2 * std::min(start, fresh);
    const bool lasts = !runtime_.by_rule.resizes_itself && !runtime_.start_doubted;
    const Severity severity = twofold && lasts ? Harm(start, why) : Severity::kInfo;
    Add({"changed_since_start", severity, std::move(why), {{RestartOnResize()}}});
  }

  RuntimeReport& runtime_;
  const PoolEvidence& pools_;
  ContainerReport& container_;
  const Limits& limits_;
  const RuntimeKind& kind_;
  const std::optional<Quota> quota_;
  const std::optional<Millicpus> request_;
};

}  // namespace

void AddRuntimeFindings(RuntimeReport& runtime, const PoolEvidence& pools, ContainerReport& container) {
  RuntimeJudge(runtime, pools, container).Judge();
}

}  // namespace cpulens
