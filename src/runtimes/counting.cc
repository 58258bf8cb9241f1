#include "runtimes/counting.h"

namespace cpulens {
namespace {

std::string Therefore(string_view cause, string_view result) {
  return cause.empty() ? absl::StrCat("It ", result) : absl::StrCat(cause, ", so it ", result);
}

std::string CountsWholeNode(int cpus, string_view cause) {
  return Therefore(cause, absl::StrCat("counts the whole node: ", Cpus(cpus), "."));
}

Answer CountList(const Settings& settings, const std::optional<ListCover>& list, const char* file, string_view cause) {
  const auto cpus = settings.ListedCpus(list);
  if (!list) return {cpus, Cause::kNode, CountsWholeNode(settings.limits.online_cpus, cause)};
  const std::string source = absl::StrCat(list->by_lxcfs ? "lxcfs" : "a file", " that is mounted over ", file);
  if (!cpus) return {cpus, Cause::kUnknown, absl::StrCat("It asks ", source, ", whose answer cpulens cannot read.")};
  return {cpus, Cause::kNode, Therefore(cause, absl::StrCat("counts the ", Cpus(*cpus), " listed by ", source, "."))};
}

}  // namespace

Prediction Conclude(const char* rule, const char* call, Timing timing, Answer answer) {
  Prediction prediction;
  prediction.cpus = answer.cpus;
  prediction.fixed_at_start = timing == Timing::kAtStart;
  prediction.counts = {{call, answer.cpus, prediction.fixed_at_start}};
  prediction.rule = rule;
  prediction.cause = answer.cause;
  prediction.reason = std::move(answer.reason);
  return prediction;
}

Answer CountAffinity(const Settings& settings, string_view cause) {
  const int cpus = settings.affinity_cpus();
  if (cpus == settings.limits.online_cpus) return {cpus, Cause::kAffinity, CountsWholeNode(cpus, cause)};
  const char* bound = cpus < settings.limits.cpuset_cpus ? "affinity mask" : "cpuset";
  return {cpus, Cause::kAffinity, Therefore(cause, absl::StrCat("counts the ", Cpus(cpus), " of its ", bound, "."))};
}

Answer CountNode(const Settings& settings, string_view cause) {
  return CountList(settings, settings.view.online_list, kOnlineListPath, cause);
}

Answer CountProcStat(const Settings& settings, string_view cause) {
  return CountList(settings, settings.view.proc_stat, kProcStatPath, cause);
}

Answer CapByOnlineList(const Settings& settings, Answer answer) {
  if (!settings.view.online_list || !answer.cpus) return answer;
  Answer listed = CountNode(settings, "");
  // lxcfs lists no fewer than the quota allows.
  const auto quota = settings.limits.EffectiveQuota();
  const bool above_any = settings.view.online_list->by_lxcfs && quota && *answer.cpus <= quota->RoundedUp();
  return above_any || listed.cpus >= answer.cpus ? answer : listed;
}

Answer CountLikeLibc(const Runtime& runtime, const Settings& settings, string_view cause) {
  return runtime.musl ? CountAffinity(settings, cause) : CountNode(settings, cause);
}

Answer CountQuota(const Settings& settings, const Quota& quota, int cpus, string_view rounding) {
  if (cpus > settings.affinity_cpus()) {
    return CountAffinity(settings, absl::StrCat("Its quota of ", Cpus(quota.cpus()), " gives more than it may run on"));
  }
  const bool whole = quota.quota_us == cpus * quota.period_us;
  return {
      cpus, Cause::kQuota,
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

std::optional<Answer> CountByLastMount(const Settings& settings) {
  if (!settings.reads_cgroup() || settings.view.last_mount == View::LastMount::kOwnCgroup) return std::nullopt;
  if (settings.view.last_mount == View::LastMount::kUnknown) {
    return Answer{std::nullopt, Cause::kUnknown,
                  "It reads the last cgroup mount that it has, which shows another cgroup."};
  }
  return CountAffinity(settings,
                       "It looks for its limits in the last cgroup mount that it has, and a volume such as a hostPath "
                       "of /sys comes after its own");
}

std::optional<Answer> CountOverride(const Runtime& runtime) {
  if (runtime.overrides_unknown) {
    return Answer{std::nullopt, Cause::kUnknown,
                  "Its environment or options cannot be read, and they may hold an override."};
  }
  if (!runtime.override) return std::nullopt;
  const Override& set = *runtime.override;
  return Answer{set.cpus, Cause::kOverride,
                absl::StrCat(set.setting, " in ", set.place, " overrides the count with ", set.cpus, ".")};
}

Answer CountQuotaDown(const Settings& settings, const Quota& quota) {
  return quota.RoundedDown() == 0 ? CountQuota(settings, quota, 1, "up")
                                  : CountQuota(settings, quota, quota.RoundedDown(), "down");
}

}  // namespace cpulens
