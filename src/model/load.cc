#include "model/load.h"

#include <absl/algorithm/container.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace cpulens {
namespace {

constexpr double kMinWindowSeconds = 1;

// Linux, kernel/sched/fair.c: do_sched_cfs_period_timer counts a quota's periods while anything below it runs, and
// unthrottle_cfs_rq adds each CPU's wait to the level whose quota ran out. Each level has a timer of its own, so two
// can count the same wait, and their sum means nothing. From Linux 6.6, tg_unthrottle_up also adds the wait to each
// cgroup below that had a task waiting, which is cpu.stat.local.

using LoadLevel = LoadSample::Level;

// What the counters have grown by, with what bounds the container's part of its parents'.
struct Growth {
  std::optional<Throttling> own;
  std::optional<Quota> own_quota;
  std::vector<LoadLevel> parents;
  std::optional<double> usage_seconds;
  std::optional<double> local_seconds;
  bool since_start = false;  // So the parents' counters can be older than the container.
  std::optional<double> age_seconds;
};

Throttling LargerOf(const Throttling& a, const Throttling& b) {
  return {std::max(a.periods, b.periods), std::max(a.throttled_periods, b.throttled_periods),
          std::max(a.seconds, b.seconds)};
}

Throttling Minus(const Throttling& now, const Throttling& then) {
  return {now.periods - std::min(now.periods, then.periods),
          now.throttled_periods - std::min(now.throttled_periods, then.throttled_periods),
          std::max(0.0, now.seconds - then.seconds)};
}

std::optional<double> Minus(std::optional<double> now, std::optional<double> then) {
  return now && then && *now >= *then ? std::optional(*now - *then) : std::nullopt;
}

// The growth from nothing. crun sets a container's quota at two levels.
Growth GrowthTo(const LoadSample& sample) {
  Growth growth{.usage_seconds = sample.usage_seconds, .local_seconds = sample.local_seconds};
  for (const LoadLevel& level : sample.levels) {
    if (level.level > 0) {
      growth.parents.push_back(level);
      continue;
    }
    growth.own = LargerOf(growth.own.value_or(Throttling()), level.throttling);
    if (level.quota) growth.own_quota = level.quota;
  }
  return growth;
}

uint64_t WholePeriods(double periods) {
  constexpr double kMaxPeriods = 1e18;
  return periods > 0 ? static_cast<uint64_t>(std::round(std::min(periods, kMaxPeriods))) : 0;
}

double PeriodSeconds(const std::optional<Quota>& quota) { return quota.value_or(Quota()).period_seconds(); }

double QuotaSeconds(const LoadLevel& level) {
  return static_cast<double>(level.quota.value_or(Quota()).quota_us) / 1e6;
}

// In how many of the parent's periods the container can have run.
double PeriodsRunUnder(const LoadLevel& parent, const Growth& growth) {
  std::optional<double> seconds = growth.age_seconds;
  if (growth.own && growth.own_quota)
    seconds = static_cast<double>(growth.own->periods) * PeriodSeconds(growth.own_quota);
  const auto periods = static_cast<double>(parent.throttling.periods);
  return seconds ? std::min(periods, *seconds / PeriodSeconds(parent.quota)) : periods;
}

// The container's part of a parent's throttled time, for a kernel that does not tell. REQUIRES: it was throttled.
double EstimateShare(const LoadLevel& parent, const Growth& growth) {
  const auto throttled = static_cast<double>(parent.throttling.throttled_periods);
  // Those that wait are those that used the quota up. A throttled period has used all of it.
  const double used = parent.usage_seconds.value_or(throttled * QuotaSeconds(parent));
  const double by_usage = growth.usage_seconds && used > 0 ? std::min(1.0, *growth.usage_seconds / used) : 1;
  if (!growth.since_start) return by_usage;
  // A pod's counters outlive its containers, so each period that this one has missed may be a throttled one.
  const double missed = static_cast<double>(parent.throttling.periods) - PeriodsRunUnder(parent, growth);
  return std::clamp(1 - missed / throttled, 0.0, by_usage);
}

// The container's part of what the parent's quota did, in the container's own periods if it has any.
Throttling PartOf(const LoadLevel& parent, const Growth& growth) {
  const double ran = PeriodsRunUnder(parent, growth);
  Throttling part{.periods = growth.own_quota || growth.usage_seconds == 0.0 ? 0 : WholePeriods(ran)};
  const auto throttled = static_cast<double>(parent.throttling.throttled_periods);
  if (throttled == 0) return part;
  const double seconds = parent.throttling.seconds;
  const Throttling own = growth.own.value_or(Throttling());
  double share = EstimateShare(parent, growth);
  double own_periods = 0;  // Those that `share` leaves out.
  if (growth.local_seconds && seconds > 0) {
    share = std::clamp((*growth.local_seconds - own.seconds) / seconds, 0.0, 1.0);
    own_periods = static_cast<double>(own.throttled_periods);
  }
  // The CPUs that wait in a throttled period divide its time among them, and the period counts for each.
  const double period = PeriodSeconds(parent.quota);
  const double waiting_cpus = std::max(1.0, (QuotaSeconds(parent) + seconds / throttled) / period);
  const double scale = growth.own_quota ? period / PeriodSeconds(growth.own_quota) : 1;
  part.throttled_periods =
      WholePeriods(std::min(own_periods + scale * throttled * share * waiting_cpus, scale * std::min(throttled, ran)));
  if (part.throttled_periods > 0) part.seconds = share * seconds;
  return part;
}

std::optional<ContainerThrottling> Attribute(const Growth& growth) {
  if (!growth.own && growth.parents.empty()) return std::nullopt;
  const Throttling own = growth.own.value_or(Throttling());
  Throttling all = own;
  bool same_quota = false;
  for (const LoadLevel& parent : growth.parents) {
    const Throttling part = PartOf(parent, growth);
    if (part.throttled_periods >= all.throttled_periods) same_quota = parent.quota && parent.quota == growth.own_quota;
    all = LargerOf(all, part);
  }
  all.throttled_periods = std::max(own.throttled_periods, std::min(all.throttled_periods, all.periods));
  if (growth.local_seconds) all.seconds = std::max(own.seconds, *growth.local_seconds);
  const bool mostly_not_own = all.throttled_periods - own.throttled_periods > own.throttled_periods ||
                              (own.throttled_periods == 0 && all.seconds > own.seconds);
  return ContainerThrottling{own, all, mostly_not_own && !same_quota};
}

}  // namespace

void LoadSample::AddLevel(int level, const Counters& counters, std::optional<Quota> quota) {
  if (!counters.periods || !counters.throttled_periods) return;
  levels.push_back({level,
                    {*counters.periods, *counters.throttled_periods, counters.throttled_seconds.value_or(0)},
                    level > 0 ? counters.usage_seconds : std::nullopt,
                    quota});
}

const LoadSample::Level* LoadSample::AtLevel(int level) const {
  const auto found = absl::c_find_if(levels, [&](const Level& one) { return one.level == level; });
  return found == levels.end() ? nullptr : &*found;
}

bool LeadsTo(const LoadSample& earlier, const LoadSample& now) {
  for (const auto counter : {&LoadSample::usage_seconds, &LoadSample::pressure_seconds, &LoadSample::local_seconds}) {
    if (now.*counter && now.*counter < earlier.*counter) return false;
  }
  return absl::c_all_of(now.levels, [&](const LoadSample::Level& level) {
    const LoadSample::Level* then = earlier.AtLevel(level.level);
    return then == nullptr || (then->throttling.periods <= level.throttling.periods &&
                               then->throttling.throttled_periods <= level.throttling.throttled_periods &&
                               then->throttling.seconds <= level.throttling.seconds);
  });
}

void SetThrottling(const ContainerThrottling& throttling, Load& load) {
  const Throttling& all = throttling.all;
  load.periods = all.periods;
  load.throttled_periods = std::min(all.periods, all.throttled_periods);
  load.throttled_ratio =
      all.periods == 0 ? 0 : static_cast<double>(load.throttled_periods) / static_cast<double>(all.periods);
  load.throttled_seconds = all.seconds;
  load.by_parent = throttling.by_parent;
}

Load MeasureLoad(const std::vector<LoadSample>& samples, std::optional<double> age_seconds) {
  const LoadSample& now = samples.back();
  const auto earlier = absl::c_find_if(samples, [&](const LoadSample& sample) {
    return now.taken - sample.taken >= kMinWindowSeconds && LeadsTo(sample, now);
  });
  Load load;
  load.since_start = earlier == samples.end();
  if (!load.since_start) load.window_seconds = now.taken - earlier->taken;
  if (load.since_start && age_seconds > 0) load.window_seconds = age_seconds;

  const auto rate = [&](std::optional<double> LoadSample::*counter) -> std::optional<double> {
    const std::optional<double> then = load.since_start ? 0 : (*earlier).*counter;
    if (!then || !(now.*counter) || !load.window_seconds) return std::nullopt;
    return (*(now.*counter) - *then) / *load.window_seconds;
  };
  load.usage_cpus = rate(&LoadSample::usage_seconds);
  if (const auto pressure = rate(&LoadSample::pressure_seconds)) load.pressure_ratio = std::min(*pressure, 1.0);
  const auto throttling =
      load.since_start ? ThrottlingSinceStart(now, load.window_seconds) : ThrottlingBetween(*earlier, now);
  if (throttling) SetThrottling(*throttling, load);
  return load;
}

std::optional<ContainerThrottling> ThrottlingBetween(const LoadSample& earlier, const LoadSample& now) {
  const Growth before = GrowthTo(earlier);
  Growth growth = GrowthTo(now);
  growth.own = growth.own && before.own ? std::optional(Minus(*growth.own, *before.own)) : std::nullopt;
  growth.usage_seconds = Minus(growth.usage_seconds, before.usage_seconds);
  growth.local_seconds = Minus(growth.local_seconds, before.local_seconds);
  for (const LoadLevel& parent : std::exchange(growth.parents, {})) {
    if (const LoadLevel* then = earlier.AtLevel(parent.level)) {
      growth.parents.push_back({parent.level, Minus(parent.throttling, then->throttling),
                                Minus(parent.usage_seconds, then->usage_seconds), parent.quota});
    }
  }
  return Attribute(growth);
}

std::optional<ContainerThrottling> ThrottlingSinceStart(const LoadSample& now, std::optional<double> age_seconds) {
  Growth growth = GrowthTo(now);
  growth.since_start = true;
  growth.age_seconds = age_seconds;
  return Attribute(growth);
}

}  // namespace cpulens
