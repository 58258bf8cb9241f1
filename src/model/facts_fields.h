// The encoding of what a recording holds beside what a reader finds. The journals share it.
#pragma once

#include <absl/algorithm/container.h>

#include <initializer_list>

#include "host/cpu_list.h"
#include "model/process_facts_fields.h"
#include "model/recording.h"

namespace cpulens {

template <typename T>
bool AreWithin(std::initializer_list<std::optional<T>> values, T min, T max) {
  return absl::c_all_of(values, [&](std::optional<T> value) { return !value || (*value >= min && *value <= max); });
}

CPULENS_NAMES(CgroupVersion, kV1, kV2)
CPULENS_FIELDS(Quota, quota_us, period_us)
inline bool IsSound(const Quota& quota) {
  return AreWithin<int64_t>({quota.quota_us}, 1, kMaxQuotaUs) && AreWithin<int64_t>({quota.period_us}, 1, kMaxPeriodUs);
}

CPULENS_FIELDS(Limits, cgroup, share, quotas, own_levels, cpuset, cpuset_cpus, online_cpus)
inline bool IsSound(const Limits& limits) {
  return IsCount(limits.share, 0) && AreWithin<int>({limits.own_levels}, 1, 1024) &&
         AreWithin<int>({limits.cpuset_cpus, limits.online_cpus}, 1, CpuList::kMaxCpus);
}

CPULENS_FIELDS(KernelGaps, cpu_row, cpuacct_row, cpuset_row, memory_row, memory_controller, cpuacct_on_v1, cpuset_on_v1,
               memory_on_v1)
CPULENS_FIELDS(Settings, limits, view, gaps, pinned_cpus)
CPULENS_STORED_AS(RuntimeFacts, detected, "sighting")
CPULENS_FIELDS(RuntimeFacts, detected, settings, recent_limits)
inline bool IsSound(const RuntimeFacts& runtime) {
  return IsSound(runtime.detected) && IsCount(runtime.settings.pinned_cpus, 1);
}

CPULENS_FIELDS(Moment, time, limits, seen_live)
CPULENS_FIELDS(RuntimeStart, runtime, process, time, observed, limits, pinned_cpus, changes, last_cpus, doubted)
inline bool IsSound(const RuntimeStart& start) { return IsCount(start.pinned_cpus, 1) && IsCount(start.last_cpus, 0); }
CPULENS_FIELDS(History, timeline, moments_dropped, starts)

CPULENS_FIELDS(CpuResources, request, limit)
inline bool IsSound(const CpuResources& cpu) {
  return AreWithin<Millicpus>({cpu.request, cpu.limit}, 0, kMaxMillicpus);
}

CPULENS_NAMES(FromResources::Amount, kLimit, kRequest)
CPULENS_FIELDS(FromResources, amount, divisor)
inline bool IsSound(const FromResources& from) { return AreWithin<Millicpus>({from.divisor}, 1, kMaxMillicpus); }

CPULENS_NAMES(Rewriter, kUnknown, kLimitRanger, kVpa, kAutopilot)
CPULENS_NAMES(EnvSource, kValue, kConfigMap, kSecret, kField, kFile, kResources)
CPULENS_NAMES(Obstacle, kNone, kNoApi, kBarePod, kStaticPod, kRunningJob, kCustomResource, kOperator, kInjected,
              kOwnerUnknown)
CPULENS_NAMES(ContainerKind, kApp, kInit, kSidecar)
CPULENS_NAMES(RayCpus, kNotKuberay, kResources, kStated, kUnknown)
CPULENS_FIELDS(Workload, kind, name)
CPULENS_FIELDS(Follower, variable, option, from)
CPULENS_FIELDS(Declared, env, has_env_from, restarts_on_cpu_resize, restarts_on_memory_resize, env_order,
               repeats_variable)
CPULENS_NAMES(RayCountPlace, kStartParams, kGroupResources, kCommand)
CPULENS_NAMES(Deployer::Tool, kHelm, kArgoCd, kFluxHelm, kFluxKustomize)
CPULENS_FIELDS(Deployer, tool, name)
CPULENS_FIELDS(Manifest, workload, image, kind, spec, from_template, template_owner, rewritten_by, pod_level,
               memory_limit_bytes, node_allocatable, guaranteed_but_for_cpu, privileged, never_restarts, may_be_resized,
               resize_pending, ignored, ignored_kinds, older_than_limits, followers, ray_cpus, in_pod, in_template,
               obstacle, controller, newer_template, earlier_containers, deployer, ray_count_place,
               downward_has_pod_limit)
inline bool IsSound(const Manifest& manifest) {
  return AreWithin<Millicpus>({manifest.node_allocatable}, 0, kMaxMillicpus) &&
         manifest.memory_limit_bytes.value_or(0) >= 0;
}

CPULENS_NAMES(Qos, kGuaranteed, kBurstable, kBestEffort)
CPULENS_FIELDS(Identity, pod_namespace, pod, container, id)
CPULENS_FIELDS(Starter, container, quota)
CPULENS_FIELDS(Constraint, state, by_parent, throttled_at_times)
CPULENS_STORED_AS(ContainerFacts, platform, "venue")
CPULENS_FIELDS(ContainerFacts, identity, state, cgroup_path, qos, limits, can_have_quota, pod_share, node_cores,
               runtimes, pools, throttled, manifest, history, problems, platform, starter, from_inside, parents_unseen,
               malloc_arenas, threads, spins, constraint, burst_us)
inline bool IsSound(const ContainerFacts& facts) {
  return IsCount(facts.pod_share, 0) && IsCount(facts.node_cores, 1) && facts.runtimes.size() <= kMaxRuntimes &&
         facts.pools.size() <= kMaxPools && (facts.limits || (facts.runtimes.empty() && facts.spins.empty())) &&
         IsCount(facts.threads, 0) && facts.spins.size() <= kMaxSpins &&
         AreWithin<int64_t>({facts.burst_us}, 0, kMaxQuotaUs);
}

CPULENS_FIELDS(Counters, usage_seconds, periods, throttled_periods, throttled_seconds, stalled_seconds)
CPULENS_FIELDS(Load, since_start, window_seconds, usage_cpus, pressure_ratio, throttled_ratio, throttled_seconds,
               throttled_periods, periods, by_parent, state, stalled_ratio, stalled_cpus)
inline bool IsSound(const Load& load) {
  return AreWithin<double>({load.window_seconds, load.usage_cpus, load.throttled_seconds}, 0, kMaxCounter) &&
         AreWithin<double>({load.pressure_ratio, load.throttled_ratio}, 0, 1);
}

CPULENS_NAMES(Recording::Scope, kNode, kNamespaces, kWorkloads)
CPULENS_FIELDS(Interval, from, to)
inline bool IsSound(const Interval& interval) { return interval.from <= interval.to; }
CPULENS_FIELDS(Coverage, watched, dropped_until)
CPULENS_FIELDS(Past, started, ended, load_history)
CPULENS_FIELDS(Recording::Container, facts, counters, load, pids, past)
inline bool IsSound(const Recording::Container& container) { return !container.facts.identity.container.empty(); }

CPULENS_FIELDS(NodeAccount, name, cgroup, online_cpus, from_api, capacity, reserved, allocatable, requested, limited,
               exclusive_cpus, shared_cpus, missing)
inline bool IsSound(const NodeAccount& node) {
  constexpr Millicpus kMaxSum = Millicpus{1} << 60;
  return IsCount(node.online_cpus, 0) &&
         AreWithin<Millicpus>({node.capacity, node.reserved, node.allocatable, node.requested, node.limited}, -kMaxSum,
                              kMaxSum);
}

CPULENS_FIELDS(NodeTraits, quadratic_weights, shared_cpuset, gives_exclusive_cpus)
CPULENS_FIELDS(ApiHealth, up, last_success, requests_by_code)
CPULENS_FIELDS(AgentHealth, last_scan, last_scan_steady, scan_took, scan_interval, event_driven, watches, overflows,
               host_pids_visible, read_errors, reader_restarts, readers_lost, ready, state_file_ok, api)

CPULENS_FIELDS(RecordingIndex::Absence, node, reason)
CPULENS_FIELDS(RecordingIndex, missing, pods)

}  // namespace cpulens
