#include "model/snapshot.h"

#include <absl/algorithm/container.h>

namespace cpulens {

std::vector<Count> RuntimeReport::Counts() const {
  std::vector<Count> counts = by_rule.counts;
  if (observed_cpus) counts.front().cpus = observed_cpus;
  return counts;
}

Cause RuntimeReport::cause() const {
  if (origin == Origin::kRule) return by_rule.cause;
  return may_have_chosen() ? Cause::kOverride : Cause::kUnknown;
}

std::string RuntimeReport::Reason() const {
  const char* whence = "";
  switch (origin) {
    case Origin::kRule:
      return by_rule.reason;
    case Origin::kRuleUnknown:
      return absl::StrCat("That was read off the process; the rule alone gives no count. ", by_rule.reason);
    case Origin::kProgram:
      whence = "which the program chose for itself";
      break;
    case Origin::kEarlierLimits:
      whence = "which it counted under earlier limits";
      break;
    case Origin::kProgramOrEarlierLimits:
      whence = "which the program chose for itself or counted under earlier limits";
      break;
    case Origin::kCatchingUp:
      whence = "and has yet to follow its new limits";
      break;
  }
  return absl::StrCat("It runs with ", observed_cpus.value_or(0), ", ", whence, ".",
                      by_rule.cpus ? absl::StrCat(" The rule gives ", *by_rule.cpus, ". ", by_rule.reason) : "");
}

bool ContainerReport::HasUnknown() const {
  return state != State::kOk || !problems.empty() || !unseen.empty() ||
         absl::c_any_of(runtimes, [](const RuntimeReport& runtime) { return !runtime.cpus(); });
}

bool ContainerReport::HasSameCountsAs(const ContainerReport& other) const {
  return absl::c_equal(runtimes, other.runtimes, [](const auto& a, const auto& b) { return a.cpus() == b.cpus(); });
}

std::optional<double> ContainerReport::BurstCpus() const {
  const auto quota = limits ? limits->ContainerQuota() : std::nullopt;
  return quota && burst_us > 0 ? std::optional(Quota{burst_us, quota->period_us}.cpus()) : std::nullopt;
}

std::optional<absl::Time> ContainerReport::LastResize() const {
  return LastChangeOf(timeline, [](const Limits& then) { return std::pair(then.share, then.ContainerQuota()); });
}

bool ContainerReport::HadLargerQuota() const {
  const auto quota = limits.value_or(Limits()).ContainerQuota();
  return quota && absl::c_any_of(timeline, [&](const Moment& moment) {
           const auto then = moment.limits.ContainerQuota();
           return then && then->cpus() > quota->cpus();
         });
}

}  // namespace cpulens
