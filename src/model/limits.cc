#include "model/limits.h"

#include <algorithm>

namespace cpulens {
namespace {

// Far above any node, and low enough to multiply without overflow.
int ToCount(int64_t cpus) { return static_cast<int>(std::min<int64_t>(cpus, 1 << 20)); }

}  // namespace

int Quota::RoundedUp() const { return ToCount((quota_us + period_us - 1) / period_us); }
int Quota::RoundedDown() const { return ToCount(quota_us / period_us); }
int Quota::RoundedToNearest() const { return ToCount((2 * quota_us + period_us) / (2 * period_us)); }

std::optional<Quota> Limits::QuotaAt(int level) const {
  return level >= 0 && level < static_cast<int>(quotas.size()) ? quotas[level] : std::nullopt;
}

std::optional<Quota> Limits::SmallestQuota(int levels) const {
  std::optional<Quota> smallest;
  for (int level = 0; level < std::min(levels, static_cast<int>(quotas.size())); ++level) {
    const auto& quota = quotas[level];
    if (quota && (!smallest || quota->cpus() < smallest->cpus())) smallest = quota;
  }
  return smallest;
}

double Limits::EffectiveCpus() const {
  const auto quota = EffectiveQuota();
  return quota ? std::min<double>(quota->cpus(), cpuset_cpus) : cpuset_cpus;
}

int Settings::affinity_cpus() const { return std::min(pinned_cpus.value_or(limits.cpuset_cpus), limits.cpuset_cpus); }

std::optional<Quota> Settings::OwnQuota() const { return reads_cgroup() ? limits.QuotaAt(0) : std::nullopt; }

std::optional<Quota> Settings::VisibleQuota() const {
  return reads_cgroup() ? limits.SmallestQuota(view.visible_ancestors + 1) : std::nullopt;
}

std::optional<int> Settings::ListedCpus(const std::optional<ListCover>& list) const {
  if (!list) return limits.online_cpus;
  if (!list->by_lxcfs) return list->cpus;
  // lxcfs lists the cpuset, and cuts it to the quota only if it was started with --enable-cfs.
  const auto quota = limits.EffectiveQuota();
  return quota && quota->RoundedUp() < limits.cpuset_cpus ? std::nullopt : std::optional(limits.cpuset_cpus);
}

}  // namespace cpulens
