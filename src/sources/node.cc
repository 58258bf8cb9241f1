#include "sources/node.h"

#include <set>

#include "agent/cgroup_reads.h"
#include "agent/day.h"
#include "agent/discovery.h"
#include "agent/process_reads.h"
#include "agent/snapshots.h"
#include "agent/state_dir.h"
#include "host/status_macros.h"
#include "kube/fetch_once.h"
#include "sources/sampler.h"

namespace cpulens {
namespace {

using EndedList = std::vector<Recording::Container>;

// The containers that --inspect is about.
struct Targets {
  std::set<uint64_t> keys;
  EndedList ended;
};

// Gives the running containers their histories of load, and returns those that have ended in the window.
EndedList ReadEnded(const NodeQuery& query, StateDir& state, Inventory& inventory) {
  EndedList ended;
  RestoreDay(state.ReadDay(), inventory, [&](RememberedContainer container) {
    if (query.since && !container.recorded.past.EndedBefore(inventory.WallClockNow() - *query.since))
      ended.push_back(std::move(container.recorded));
  });
  // This call's own reading bridges the time since the agent's last sample.
  const absl::Time now = inventory.Now();
  Coverage& coverage = inventory.coverage;
  if (!coverage.watched.empty() && coverage.watched.back().to + kLongestStep >= now) coverage.AddWatched({now, now});
  if (query.since) coverage.DropBefore(now - *query.since);
  return ended;
}

// Reads no process.
absl::StatusOr<Targets> FindTargets(const Inventory& inventory, const EndedList& ended, const InspectTarget& target) {
  std::vector<Candidate> candidates;
  std::vector<uint64_t> keys;
  for (const auto& [path, container] : inventory.containers) {
    if (!container.evidence().has_processes() && !container.evidence().named && !container.listed()) continue;
    const Evidence& evidence = container.evidence();
    candidates.push_back(
        {evidence.identity, evidence.cgroup.Pids(), evidence.manifest().workload, PlatformOf(evidence)});
    keys.push_back(container.key());
  }
  std::ranges::transform(ended, std::back_inserter(candidates), CandidateOf);
  ASSIGN_OR_RETURN(const auto found,
                   ResolveTarget(target, candidates, CoverageOf(inventory), inventory.WallClockNow()));
  Targets targets;
  for (const size_t index : found) {
    if (index < keys.size()) {
      targets.keys.insert(keys[index]);
    } else {
      targets.ended.push_back(ended[index - keys.size()]);
    }
  }
  return targets;
}

// --inspect needs the owner of one pod only. Empty for all, as where no log link tells the target yet.
std::set<std::string> PodsOfInterest(const NodeQuery& query, const Inventory& inventory) {
  std::set<std::string> pods;
  if (!query.target) return pods;
  const auto targets = FindTargets(inventory, {}, *query.target).value_or(Targets()).keys;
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
  StateDir state(query.state_dir, node.boot_id);
  Inventory inventory(query.inventory, node, *access.readers, clock);
  Rescan(inventory, state.ReadHistories());
  const bool inspect = query.target && !node.from_inside;
  const bool with_past = query.since || inspect;  // --inspect always draws the day.
  Targets targets{.ended = with_past && !node.from_inside ? ReadEnded(query, state, inventory) : EndedList()};
  inventory.namer.SetCluster(access.objects);
  const auto api = access.api ? std::optional(AskTheApi(query, *access.api, inventory)) : std::nullopt;

  // Only its processes tell the name of a container outside the pods, and whether a pod has started it.
  if (inspect && !NamesOneContainer(query.target->text))
    ReadAllProcesses(inventory, clock, [](const WatchedContainer& one) { return one.evidence().is_outside_pods(); });
  if (inspect) {
    ASSIGN_OR_RETURN(targets, FindTargets(inventory, targets.ended, *query.target));
  }
  const auto is_wanted = [&](const WatchedContainer& container) {
    return !inspect || targets.keys.contains(container.key());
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
  Recording recording = MakeRecording(inventory, std::move(health), with_past, is_wanted);
  AddEnded(std::move(targets.ended), recording);
  recording.KeepPast(query.since);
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
  RETURN_IF_ERROR(KeepTargets(*query.target, combined));
  return combined;
}

}  // namespace cpulens
