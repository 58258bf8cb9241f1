#include <absl/algorithm/container.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "exporter/series.h"
#include "model/harm.h"

namespace cpulens {
namespace {

using Entry = Snapshot::Container;

std::optional<double> ShareOn(const Entry& entry, CgroupVersion cgroup) {
  const auto& limits = entry.report->limits;
  return limits && limits->cgroup == cgroup ? limits->share : std::nullopt;
}

// Two runtimes of one name and version would make duplicate series, so the one with the larger count stands for both.
template <typename ValueOf>
void EmitForRuntimes(const Entry& entry, const Emit& emit, const ValueOf& value_of, bool with_basis = false) {
  const auto& runtimes = entry.report->runtimes;
  for (const RuntimeReport& runtime : runtimes) {
    const bool outranked = absl::c_any_of(runtimes, [&](const RuntimeReport& other) {
      return &other != &runtime && other.runtime.name == runtime.runtime.name &&
             other.runtime.version == runtime.runtime.version &&
             (other.cpus() > runtime.cpus() || (other.cpus() == runtime.cpus() && &other < &runtime));
    });
    if (outranked) continue;
    const string_view version = runtime.runtime.version.empty() ? string_view("unknown") : runtime.runtime.version;
    const char* basis = runtime.start_observed() ? "observed" : "assumed";
    emit({{"runtime", runtime.runtime.name}, {"version", version}, {"basis", with_basis ? basis : ""}},
         std::invoke(value_of, runtime));
  }
}

std::optional<int> RuleCpus(const RuntimeReport& runtime) {
  return runtime.by_rule.cpus != runtime.cpus() ? runtime.by_rule.cpus : std::nullopt;
}

std::optional<double> Changes(const RuntimeReport& runtime) {
  return runtime.cpus() ? std::optional(runtime.changes) : std::nullopt;
}

std::optional<double> Discrepancy(const RuntimeReport& runtime) {
  return runtime.cpus() ? std::optional(*runtime.cpus() - std::ceil(runtime.limits.EffectiveCpus())) : std::nullopt;
}

// Visits the worst finding of each kind.
template <typename Visit>
void ForEachKindFound(const Entry& entry, const Visit& visit) {
  const auto& findings = entry.report->findings;
  for (auto finding = findings.begin(); finding != findings.end(); ++finding) {
    const bool repeated = std::any_of(findings.begin(), finding,
                                      [&](const Finding& earlier) { return earlier.name() == finding->name(); });
    if (!repeated) visit(*finding);
  }
}

constexpr std::array<Family<Entry>, 20> kContainerFamilies = {{
    {"cpulens_container_info", "A container, whether it could be read, and its workload.",
     [](const Entry& entry, const Emit& emit) {
       const Manifest& manifest = entry.report->manifest;
       emit({{"state", Name(entry.report->state)},
             {"workload", manifest.workload.Label()},
             {"ignored", manifest.ignored ? "true" : ""}},
            1);
     }},
    {"cpulens_container_cpu_shares", "cpu.shares of the container's cgroup (v1).",
     [](const Entry& entry, const Emit& emit) { emit({}, ShareOn(entry, CgroupVersion::kV1)); }},
    {"cpulens_container_cpu_weight", "cpu.weight of the container's cgroup (v2).",
     [](const Entry& entry, const Emit& emit) { emit({}, ShareOn(entry, CgroupVersion::kV2)); }},
    {"cpulens_container_request_cpus", "The container's CPU request, where it is known exactly.",
     [](const Entry& entry, const Emit& emit) {
       if (const auto request = entry.report->request) emit({}, ToCpus(*request));
     }},
    {"cpulens_container_quota_cpus", "The container's own quota divided by its period.",
     [](const Entry& entry, const Emit& emit) {
       const auto& limits = entry.report->limits;
       if (const auto quota = limits ? limits->ContainerQuota() : std::nullopt) emit({}, quota->cpus());
     }},
    {"cpulens_container_effective_cpus", "The smallest of every ancestor's quota and the effective cpuset.",
     [](const Entry& entry, const Emit& emit) {
       if (const auto& limits = entry.report->limits) emit({}, limits->EffectiveCpus());
     }},
    {"cpulens_container_cpu_usage_seconds_total", "CPU time used, as of the last rescan.",
     [](const Entry& entry, const Emit& emit) { emit({}, entry.counters.usage_seconds); }},
    {"cpulens_container_cpu_periods_total", "Quota periods in which the container ran.",
     [](const Entry& entry, const Emit& emit) { emit({}, entry.counters.periods); }},
    {"cpulens_container_cpu_throttled_periods_total", "Quota periods in which the container was throttled.",
     [](const Entry& entry, const Emit& emit) { emit({}, entry.counters.throttled_periods); }},
    {"cpulens_container_cpu_throttled_seconds_total", "Time for which its own or a parent's quota throttled it.",
     [](const Entry& entry, const Emit& emit) { emit({}, entry.counters.throttled_seconds); }},
    {"cpulens_container_cpu_stalled_seconds_total", "Time on the clock for which a quota held it stopped.",
     [](const Entry& entry, const Emit& emit) { emit({}, entry.counters.stalled_seconds); }},
    {"cpulens_container_load_state", "1 while it is throttled: in bursts, or at its limit.",
     [](const Entry& entry, const Emit& emit) {
       const auto& constraint = entry.report->constraint;
       if (constraint && constraint->throttles()) emit({{"state", Name(constraint->state)}}, 1);
     }},
    {"cpulens_container_harm_cpus", "The CPUs that it loses to stalls, to too small a count and to spinning.",
     [](const Entry& entry, const Emit& emit) {
       if (const double cpus = HarmOf(*entry.report, entry.load).cpus; cpus > 0) emit({}, cpus);
     }},
    {"cpulens_runtime_cpus", "How many CPUs the runtime believes it has now.",
     [](const Entry& entry, const Emit& emit) { EmitForRuntimes(entry, emit, &RuntimeReport::cpus); }},
    {"cpulens_runtime_rule_cpus", "What the runtime's rule gives, where another count was read off the process.",
     [](const Entry& entry, const Emit& emit) { EmitForRuntimes(entry, emit, RuleCpus); }},
    {"cpulens_runtime_start_cpus", "How many CPUs the runtime counted when it started.",
     [](const Entry& entry, const Emit& emit) { EmitForRuntimes(entry, emit, &RuntimeReport::cpus_at_start, true); }},
    {"cpulens_runtime_cpu_changes_total", "How often the runtime's count has changed.",
     [](const Entry& entry, const Emit& emit) { EmitForRuntimes(entry, emit, Changes); }},
    {"cpulens_runtime_cpu_discrepancy", "The runtime's count minus the effective CPUs rounded up.",
     [](const Entry& entry, const Emit& emit) { EmitForRuntimes(entry, emit, Discrepancy); }},
    {"cpulens_container_finding", "1 while a finding holds for the container.",
     [](const Entry& entry, const Emit& emit) {
       ForEachKindFound(entry, [&](const Finding& finding) {
         emit({{"kind", finding.name()}, {"severity", Name(finding.severity)}}, 1);
       });
     }},
    {"cpulens_container_finding_ignored", "1 while a finding holds whose kind the pod's cpulens/ignore names.",
     [](const Entry& entry, const Emit& emit) {
       ForEachKindFound(entry, [&](const Finding& finding) {
         if (entry.report->manifest.ignored_kinds.contains(finding.name())) emit({{"kind", finding.name()}}, 1);
       });
     }},
}};

}  // namespace

std::span<const Family<Entry>> ContainerFamilies() { return kContainerFamilies; }

}  // namespace cpulens
