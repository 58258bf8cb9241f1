#include <array>

#include "exporter/series.h"

namespace cpulens {
namespace {

double UnixSeconds(absl::Time time) { return static_cast<double>(absl::ToUnixMillis(time)) / 1000; }

void CollectNodeCpus(const Snapshot& snapshot, const Emit& emit) {
  const NodeReport& node = snapshot.node;
  emit({{"kind", "online"}}, node.online_cpus);
  for (const auto& [kind, amount] : {std::pair{"capacity", node.capacity}, std::pair{"reserved", node.reserved},
                                     std::pair{"allocatable", node.allocatable}, std::pair{"requested", node.requested},
                                     std::pair{"limited", node.limited}}) {
    if (amount) emit({{"kind", kind}}, ToCpus(*amount));
  }
  emit({{"kind", "exclusive"}}, node.exclusive_cpus);
  emit({{"kind", "shared"}}, node.shared_cpus);
}

void CollectStates(const Snapshot& snapshot, const Emit& emit) {
  for (const auto& named : NamesOf(State{})) {
    const auto is_in_it = [&](const Snapshot::Container& container) { return container.report->state == named.first; };
    emit({{"state", named.second}}, absl::c_count_if(snapshot.containers, is_in_it));
  }
}

constexpr std::array<Family<Snapshot>, 18> kNodeFamilies = {{
    {"cpulens_node_cpus", "The node's CPUs, by kind.", CollectNodeCpus},
    {"cpulens_node_finding", "1 while a finding holds for the node.",
     [](const Snapshot& snapshot, const Emit& emit) {
       for (const Finding& finding : snapshot.node.findings)
         emit({{"kind", finding.name()}, {"severity", Name(finding.severity)}}, 1);
     }},
    {"cpulens_node_info", "The node's cgroup version.",
     [](const Snapshot& snapshot, const Emit& emit) {
       emit({{"cgroup", Name(snapshot.node.cgroup)}}, 1);
     }},
    {"cpulens_build_info", "The agent's version.",
     [](const Snapshot&, const Emit& emit) {
       emit({{"version", CPULENS_VERSION}}, 1);
     }},
    {"cpulens_containers", "Containers on the node by state, before any filter.", CollectStates},
    {"cpulens_last_scan_timestamp_seconds", "When the last rescan began.",
     [](const Snapshot& snapshot, const Emit& emit) { emit({}, UnixSeconds(snapshot.health.last_scan)); }},
    {"cpulens_scan_interval_seconds", "The period of rescans.",
     [](const Snapshot& snapshot, const Emit& emit) {
       emit({}, absl::ToDoubleSeconds(snapshot.health.scan_interval));
     }},
    {"cpulens_scan_duration_seconds", "How long the last rescan of the cgroups took.",
     [](const Snapshot& snapshot, const Emit& emit) { emit({}, absl::ToDoubleSeconds(snapshot.health.scan_took)); }},
    {"cpulens_watch_mode", "1 for the way in which changes are noticed.",
     [](const Snapshot& snapshot, const Emit& emit) {
       emit({{"mode", "inotify"}}, snapshot.health.event_driven ? 1 : 0);
       emit({{"mode", "polling"}}, snapshot.health.event_driven ? 0 : 1);
     }},
    {"cpulens_watches", "inotify watches held.",
     [](const Snapshot& snapshot, const Emit& emit) { emit({}, snapshot.health.watches); }},
    {"cpulens_watch_overflows_total", "Overflows of the inotify queue; each brings a rescan.",
     [](const Snapshot& snapshot, const Emit& emit) { emit({}, snapshot.health.overflows); }},
    {"cpulens_host_pids_visible", "0 if the agent cannot see the node's processes, as without hostPID.",
     [](const Snapshot& snapshot, const Emit& emit) { emit({}, snapshot.health.host_pids_visible ? 1 : 0); }},
    {"cpulens_read_errors_total", "Things of a container that could not be read, by reason.",
     [](const Snapshot& snapshot, const Emit& emit) {
       for (const char* reason : kProblemReasons) {
         const auto found = snapshot.health.read_errors.find(reason);
         emit({{"reason", reason}}, found == snapshot.health.read_errors.end() ? 0 : found->second);
       }
     }},
    {"cpulens_reader_restarts_total", "Reader processes that crashed or stuck.",
     [](const Snapshot& snapshot, const Emit& emit) { emit({}, snapshot.health.reader_restarts); }},
    {"cpulens_state_file_ok", "0 while the state file cannot be written.",
     [](const Snapshot& snapshot, const Emit& emit) { emit({}, snapshot.health.state_file_ok); }},
    {"cpulens_kube_api_up", "1 if the last list of pods succeeded.",
     [](const Snapshot& snapshot, const Emit& emit) {
       if (const auto& api = snapshot.health.api) emit({}, api->up ? 1 : 0);
     }},
    {"cpulens_kube_api_requests_total", "Requests to the API server, by status code.",
     [](const Snapshot& snapshot, const Emit& emit) {
       if (!snapshot.health.api) return;
       for (const auto& [code, count] : snapshot.health.api->requests_by_code) emit({{"code", code}}, count);
     }},
    {"cpulens_kube_api_last_success_timestamp_seconds", "When the pods were last listed.",
     [](const Snapshot& snapshot, const Emit& emit) {
       const auto& api = snapshot.health.api;
       if (api && api->last_success) emit({}, UnixSeconds(*api->last_success));
     }},
}};

}  // namespace

std::span<const Family<Snapshot>> NodeFamilies() { return kNodeFamilies; }

}  // namespace cpulens
