#include "sources/node.h"

#include <set>

#include "agent/cgroup_reads.h"
#include "agent/discovery.h"
#include "agent/process_reads.h"
#include "agent/snapshots.h"
#include "agent/state_file.h"
#include "host/status_macros.h"
#include "kube/client.h"
#include "sources/sampler.h"

namespace cpulens {
namespace {

// The keys of the containers that --inspect is about. Reads no process.
absl::StatusOr<std::set<uint64_t>> FindTargets(const Inventory& inventory, const NodeQuery& query) {
  std::vector<Candidate> candidates;
  std::vector<uint64_t> keys;
  for (const auto& [path, container] : inventory.containers) {
    if (!container.evidence().has_processes() && !container.evidence().named && !container.listed()) continue;
    const Evidence& evidence = container.evidence();
    candidates.push_back(
        {evidence.identity, evidence.cgroup.Pids(), evidence.manifest().workload, PlatformOf(evidence)});
    keys.push_back(container.key());
  }
  ASSIGN_OR_RETURN(const auto found, ResolveTarget(query.target->text, candidates, query.target->narrowing));
  std::set<uint64_t> targets;
  for (const size_t index : found) targets.insert(keys[index]);
  return targets;
}

// --inspect needs the owner of one pod only. Empty for all, as where no log link tells the target yet.
std::set<std::string> PodsOfInterest(const NodeQuery& query, const Inventory& inventory) {
  std::set<std::string> pods;
  if (!query.target) return pods;
  const auto targets = FindTargets(inventory, query).value_or(std::set<uint64_t>());
  for (const auto& [path, container] : inventory.containers) {
    if (targets.contains(container.key()) && container.evidence().named) pods.insert(container.evidence().identity.pod);
  }
  return pods;
}

ApiHealth AskTheApi(const NodeQuery& query, ApiConfig config, Inventory& inventory) {
  config.node_name = inventory.namer.node_name();
  const std::set<std::string> wanted = PodsOfInterest(query, inventory);
  ApiState state = FetchOnce(config, [&](const Pod& pod) { return wanted.empty() || wanted.contains(pod.name); });
  inventory.namer.SetCluster(std::move(state.cluster));
  return state.health;
}

void ReadAllProcesses(Inventory& inventory, Clock& clock, ContainerFilter only) {
  DispatchProcessReads(inventory, only);
  while (inventory.scheduler.has_reads_in_flight()) {
    clock.WaitForInput(inventory.readers.descriptors(), inventory.readers.timeout());
    DispatchProcessReads(inventory, only);
  }
}

// By a process or an id. A shorter word, such as "db", can be a name too.
bool NamesOneContainer(string_view target) { return PidOfTarget(target) || (IsHex(target) && target.size() >= 12); }

absl::StatusOr<Recording> ReadView(const NodeQuery& query, const NodeAccess& access, Node& node) {
  SystemClock clock;
  const StateFile state(query.state_dir, node.boot_id);
  Inventory inventory(query.inventory, node, *access.readers, clock);
  Rescan(inventory, state.Read(true));
  inventory.namer.SetCluster(access.objects);
  const auto api = access.api ? std::optional(AskTheApi(query, *access.api, inventory)) : std::nullopt;

  const bool inspect = query.target && !node.from_inside;
  // Only its processes tell the name of a container outside the pods, and whether a pod has started it.
  if (inspect && !NamesOneContainer(query.target->text))
    ReadAllProcesses(inventory, clock, [](const WatchedContainer& one) { return one.evidence().is_outside_pods(); });
  ASSIGN_OR_RETURN(const auto targets, inspect ? FindTargets(inventory, query) : std::set<uint64_t>());
  const auto is_wanted = [&](const WatchedContainer& container) {
    return !inspect || targets.contains(container.key());
  };
  SampleLoad(inventory, state.ReadLoad(), is_wanted);
  ReadAllProcesses(inventory, clock, is_wanted);
  std::map<std::string, UsageTrace> traces;
  if (query.sample) {
    traces = SampleUsage(inventory, clock, *query.sample, is_wanted);
    ReadAllProcesses(inventory, clock, is_wanted);
  }
  AgentHealth health = HealthOf(inventory);
  health.api = api;
  Recording recording = MakeRecording(inventory, std::move(health), is_wanted);
  recording.traces = std::move(traces);
  return recording;
}

}  // namespace

absl::StatusOr<Recording> ReadNode(const NodeQuery& query, const NodeAccess& access) {
  if (query.sample && (access.inside || !access.node->live)) {
    return absl::FailedPreconditionError(
        access.inside ? "--sample needs the node: inside a container, cpulens could use up the quota that it watches"
                      : "--sample needs a live node, and --root is a recorded one");
  }
  if (!access.inside) return ReadView(query, access, *access.node);
  std::vector<Recording> recordings;
  for (const auto& view : access.inside->views()) {
    ASSIGN_OR_RETURN(auto recording, ReadView(query, access, *view));
    recordings.push_back(std::move(recording));
  }
  Recording combined = access.inside->Combine(std::move(recordings));
  if (!query.target) return combined;
  RETURN_IF_ERROR(KeepTargets(*query.target, combined.containers));
  return combined;
}

}  // namespace cpulens
