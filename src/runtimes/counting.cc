#include "runtimes/counting.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <set>

namespace cpulens {
namespace {

std::string Therefore(string_view cause, string_view result) {
  return cause.empty() ? absl::StrCat("It ", result) : absl::StrCat(cause, ", so it ", result);
}

}  // namespace

Prediction Conclude(const char* rule, const char* call, Timing timing, Answer answer) {
  Prediction prediction;
  prediction.cpus = answer.cpus;
  prediction.fixed_at_start = timing == Timing::kAtStart;
  prediction.counts = {{call, answer.cpus, prediction.fixed_at_start}};
  prediction.rule = rule;
  prediction.basis = answer.basis;
  prediction.reason = std::move(answer.reason);
  return prediction;
}

Answer CountAffinity(const Settings& settings, string_view cause) {
  const int cpus = settings.affinity_cpus();
  if (cpus == settings.limits.online_cpus) {
    return {cpus, Basis::kAffinity, CountNode(settings, cause).reason};
  }
  const char* bound = cpus < settings.limits.cpuset_cpus ? "affinity mask" : "cpuset";
  return {cpus, Basis::kAffinity, Therefore(cause, absl::StrCat("counts the ", Cpus(cpus), " of its ", bound, "."))};
}

Answer CountNode(const Settings& settings, string_view cause) {
  const int cpus = settings.limits.online_cpus;
  return {cpus, Basis::kNode, Therefore(cause, absl::StrCat("counts the whole node: ", Cpus(cpus), "."))};
}

Answer CountLikeLibc(const Runtime& runtime, const Settings& settings, string_view cause) {
  return runtime.Has(trait::kMusl) ? CountAffinity(settings, cause) : CountNode(settings, cause);
}

Answer CountQuota(const Settings& settings, const Quota& quota, int cpus, string_view rounding) {
  if (cpus > settings.affinity_cpus()) {
    return CountAffinity(settings, absl::StrCat("Its quota of ", Cpus(quota.cpus()), " gives more than it may run on"));
  }
  const bool whole = quota.quota_us == cpus * quota.period_us;
  return {
      cpus, Basis::kQuota,
      whole ? absl::StrCat("It reads its quota of ", Cpus(cpus), ".")
            : absl::StrCat("It reads its quota of ", Cpus(quota.cpus()), " and rounds ", rounding, " to ", cpus, ".")};
}

Answer CountWithoutQuota(const Settings& settings) {
  const auto hidden = settings.limits.EffectiveQuota();
  if (!hidden) return CountAffinity(settings, "It has no quota");
  if (!settings.reads_cgroup()) return CountAffinity(settings, "Its cgroup is not mounted in the container");
  return CountAffinity(
      settings, absl::StrCat("The quota of ", Cpus(hidden->cpus()), " is on a parent cgroup, where it does not look"));
}

std::optional<Answer> CountOverride(const Runtime& runtime) {
  if (runtime.overrides_unknown) {
    return Answer{std::nullopt, Basis::kUnknown,
                  "Its environment or options cannot be read, and they may hold an override."};
  }
  if (!runtime.override) return std::nullopt;
  const auto& [cpus, setting, place] = *runtime.override;
  return Answer{cpus, Basis::kOverride, absl::StrCat(setting, " in ", place, " overrides the count with ", cpus, ".")};
}

Prediction Consensus(const std::vector<Prediction>& answers, string_view doubt) {
  Prediction agreed = answers.back();
  std::set<int> seen;
  bool same_cpus = true;
  for (const Prediction& answer : answers) {
    if (answer.cpus) seen.insert(*answer.cpus);
    same_cpus = same_cpus && answer.cpus == agreed.cpus;
    agreed.resizes_itself = agreed.resizes_itself && answer.resizes_itself;
    if (answer.rule != agreed.rule) agreed.rule = kSeveralRules;
    // The cause stands only if they share it: 8 CPUs can be "no quota" to one release and "shares unset" to another.
    if (answer.basis != agreed.basis) agreed.basis = Basis::kUnknown;
    for (Count& count : agreed.counts) {
      const auto other = std::find_if(answer.counts.begin(), answer.counts.end(),
                                      [&](const Count& candidate) { return candidate.call == count.call; });
      if (other != answer.counts.end() && other->cpus != count.cpus) count.cpus = std::nullopt;
    }
  }
  if (!same_cpus) {
    agreed.cpus = std::nullopt;
    agreed.basis = Basis::kUnknown;
    agreed.reason = absl::StrCat("The count depends on ", doubt, ", which is not known");
    absl::StrAppend(&agreed.reason, seen.size() > 1 ? absl::StrCat(": it is ", absl::StrJoin(seen, " or ")) : "", ".");
  } else if (agreed.cpus && (agreed.rule == kSeveralRules || agreed.basis == Basis::kUnknown)) {
    agreed.notes.push_back(absl::StrCat("It is not known ", doubt, ", but every candidate gives ", *agreed.cpus, "."));
  }
  return agreed;
}

std::optional<int> ParseCount(std::optional<string_view> text) {
  constexpr int kMostCount = 1 << 20;
  int count = 0;
  if (!text || !std::all_of(text->begin(), text->end(), [](char c) { return absl::ascii_isdigit(c); }) ||
      !absl::SimpleAtoi(*text, &count) || count < 1) {
    return std::nullopt;
  }
  return std::min(count, kMostCount);
}

std::optional<int> ParseLeadingCount(std::optional<string_view> text) {
  const string_view number = absl::StripLeadingAsciiWhitespace(text.value_or(""));
  return ParseCount(number.substr(0, number.find_first_not_of("0123456789")));
}

bool OverrideFromEnv(const Launch& launch, const char* variable, Runtime& runtime) {
  if (!launch.env_known) runtime.overrides_unknown = true;
  const auto count = ParseCount(launch.Env(variable));
  if (count) runtime.override = Override{*count, variable, "the environment"};
  return count.has_value();
}

std::string Counted(double number, string_view noun) { return absl::StrCat(number, " ", noun, number == 1 ? "" : "s"); }

std::string DescribeShare(const Limits& limits) {
  const char* file = limits.cgroup == CgroupVersion::kV1 ? "cpu.shares" : "cpu.weight";
  return limits.share ? absl::StrCat(file, " ", *limits.share) : absl::StrCat("no ", file);
}

std::string SetEnvFix(string_view name, string_view value) {
  return absl::StrCat("Add to the container:\n  env:\n  - name: ", name, "\n    value: \"", value, "\"");
}

}  // namespace cpulens
