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
  RuntimeJudge(size_t index, const Settings& settings, const PoolEvidence& pools, ContainerReport& container)
      : index_(index),
        runtime_(container.runtimes[index]),
        settings_(settings),
        pools_(pools),
        container_(container),
        limits_(runtime_.limits),
        kind_(KindOf(runtime_.runtime)),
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

  void Add(Finding finding) {
    if (IsSaidOfAnotherLibrary(finding)) return;
    if (finding.goal) finding.goal->runtime = index_;
    finding.runtime = kind_.names.id;
    container_.findings.push_back(std::move(finding));
  }

  void Add(const char* kind, Severity severity, std::string why, FixGoal goal) {
    goal.cpus = std::max(1, goal.cpus);
    Add({kind, severity, std::move(why), {}, std::move(goal)});
  }

  FixGoal GoalOfRequest() const { return {.cpus = RequestedCpus(), .follows = FromResources::Amount::kRequest}; }

  // With no limit, that of the downward API is the node's.
  FixGoal GoalOfAll() const {
    return {.cpus = static_cast<int>(std::ceil(limits_.EffectiveCpus())), .follows = FromResources::Amount::kLimit};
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
    std::string why = in_excess ? absl::StrCat(Counts(*cpus), " but may use ", quota_->cpus(),
                                               ", so busy threads get throttled. ", QuoteReason())
                                : absl::StrCat(runtime_.title, " may use ", Cpus(quota_->cpus()),
                                               ", so a larger pool gets throttled when it is busy.");
    const bool sizes_itself = kind_.sizing == Sizing::kOwnPools;
    if (!sizes_itself) absl::StrAppend(&why, " ", fits.empty() ? kNoPool : DescribePools(fits));
    const bool harmful = sizes_itself || (!fits.empty() && fits.front().convincing);
    Add("exceeds_limit", harmful ? Severity::kWarning : Severity::kInfo, std::move(why),
        GoalOfQuota(*quota_, fits, pools_));
  }

  void SharesReadAsUnset(int cpus) {
    // One exclusive CPU has shares of 1024 too, and gives the right count.
    if (runtime_.cause() != Cause::kSharesReadAsUnset || cpus <= RequestedCpus()) return;
    FixGoal goal = GoalOfRequest();
    goal.limit_will_do = true;
    // Outside Kubernetes these shares do mean that nothing was set.
    Add("shares_read_as_unset", container_.in_pod() ? Severity::kWarning : Severity::kInfo,
        absl::StrCat(Counts(cpus), WithRequest(), ". ", QuoteReason(),
                     " A slightly different request would give it a count near that request."),
        std::move(goal));
  }

  void Undersized(int cpus) {
    const double granted = std::max(quota_ ? quota_->cpus() : 0, ToCpus(request_.value_or(0)));
    const double usable = std::min(granted, limits_.EffectiveCpus());
    if (2.0 * cpus > usable || (kind_.is_deliberate != nullptr && kind_.is_deliberate(runtime_.runtime, cpus))) return;
    FixGoal goal = quota_ ? GoalOfAll() : GoalOfRequest();
    goal.cpus = static_cast<int>(std::ceil(usable));
    const bool pinned = runtime_.origin == Origin::kRule && runtime_.cause() == Cause::kOverride;
    if (pinned) return PinnedFarBelow(cpus, usable, std::move(goal));
    const bool may_have_chosen = runtime_.origin == Origin::kRuleUnknown && !runtime_.settled;
    if (runtime_.cause() == Cause::kOverride || runtime_.runtime.override || may_have_chosen) return;
    std::string why = absl::StrCat(Counts(cpus), " although it has ", usable,
                                   cpus == 0 ? ", so no task is ever scheduled on it. " : ". ", QuoteReason());
    const Severity severity = Harm(cpus, why);
    // More threads would only share the same few CPUs.
    if (settings_.pinned_cpus && 2.0 * *settings_.pinned_cpus <= usable) {
      return Add({"undersized",
                  severity,
                  std::move(why),
                  {{Manual{"Widen its affinity mask, which taskset, numactl or the program itself has set"}}}});
    }
    Add("undersized", severity, std::move(why), std::move(goal));
  }

  // Several processes with a small count each can fill the limit together.
  void PinnedFarBelow(int cpus, double usable, FixGoal goal) {
    const int together = cpus * (kind_.sizing == Sizing::kLibrary ? runtime_.processes : 1);
    if (cpus == 0 || 2.0 * together > usable || together + 2 > usable) return;
    if (kind_.sizing == Sizing::kLibrary && pools_.run_by_another()) return;
    Add("pinned_below_limit", Severity::kInfo,
        absl::StrCat(Counts(cpus), " although it has ", usable, ". ", QuoteReason(),
                     " That may be meant, or a chart's default."),
        std::move(goal));
  }

  // A small request says how little it can do with, and not how much it should use.
  void SizedByRequest(int cpus) {
    if (runtime_.cause() != Cause::kShares) return;
    FixGoal goal = quota_ || (request_ ? *request_ < 1000 : cpus == 1) ? GoalOfAll() : GoalOfRequest();
    if (!quota_ && !request_ && cpus > 1) goal = {.cpus = cpus};
    Add("sized_by_request", Severity::kInfo,
        absl::StrCat(Counts(cpus), WithRequest(), ". ", QuoteReason(),
                     " A new request, runtime version or container runtime can change the count unnoticed."),
        std::move(goal));
  }

  void WholeNode(int cpus) {
    if (quota_ || !request_ || cpus < 4 * RequestedCpus()) return;
    std::string why =
        absl::StrCat(Counts(cpus), WithRequest(),
                     " and no limit. Threads and workers for each of them cost memory, and on a busy node "
                     "they have only the request between them.");
    if (*request_ > 0) return Add("whole_node", Severity::kInfo, std::move(why), GoalOfRequest());
    Add({"whole_node",
         Severity::kInfo,
         std::move(why),
         {{Manual{"Give it a request for the CPUs that it needs, and ask again"}}}});
  }

  void OfItsOwnKind(int cpus) {
    if (kind_.own_finding == nullptr) return;
    if (auto finding = kind_.own_finding(runtime_.runtime, cpus, settings_)) Add(*std::move(finding));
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
    Add("changed_since_start", severity, std::move(why), {.cpus = fresh, .restart = true, .shrank = fresh < start});
  }

  const size_t index_;
  RuntimeReport& runtime_;
  const Settings& settings_;
  const PoolEvidence& pools_;
  ContainerReport& container_;
  const Limits& limits_;
  const RuntimeKind& kind_;
  const std::optional<Quota> quota_;
  const std::optional<Millicpus> request_;
};

}  // namespace

void AddRuntimeFindings(size_t runtime, const Settings& settings, const PoolEvidence& pools,
                        ContainerReport& container) {
  RuntimeJudge(runtime, settings, pools, container).Judge();
}

}  // namespace cpulens
