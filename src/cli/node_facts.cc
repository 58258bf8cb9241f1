#include "cli/node_facts.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "agent/inventory.h"
#include "agent/state_file.h"
#include "audit/inputs.h"
#include "host/log.h"
#include "kube/client.h"
#include "model/phrases.h"
#include "runtimes/kinds.h"

namespace cpulens {
namespace {

// The keys of the containers that --inspect is about. Needs no probe.
absl::StatusOr<std::set<uint64_t>> FindTargets(const Inventory& inventory, const Flags& flags) {
  std::vector<Candidate> candidates;
  std::vector<uint64_t> keys;
  for (const auto& [path, container] : inventory.containers()) {
    if (!container.evidence().has_processes() && !container.evidence().named && !container.listed()) continue;
    const Evidence& evidence = container.evidence();
    candidates.push_back({evidence.identity, evidence.cgroup.Pids(), evidence.manifest().workload, VenueOf(evidence)});
    keys.push_back(container.key());
  }
  const auto found = ResolveTarget(flags.target, candidates, flags.narrowing);
  if (!found.ok()) return found.status();
  std::set<uint64_t> targets;
  for (const size_t index : *found) targets.insert(keys[index]);
  return targets;
}

// --inspect needs the owner of one pod only. Empty for all, as where no log link tells the target yet.
std::set<std::string> PodsOfInterest(const Flags& flags, const Inventory& inventory) {
  std::set<std::string> pods;
  if (flags.mode != Flags::Mode::kInspect) return pods;
  const auto targets = FindTargets(inventory, flags).value_or(std::set<uint64_t>());
  for (const auto& [path, container] : inventory.containers()) {
    if (targets.contains(container.key()) && container.evidence().named) pods.insert(container.evidence().identity.pod);
  }
  return pods;
}

ApiHealth AskTheApi(const Flags& flags, ApiConfig config, Inventory& inventory) {
  config.node_name = inventory.node_name();
  const std::set<std::string> wanted = PodsOfInterest(flags, inventory);
  ApiState state = FetchOnce(config, [&](const Pod& pod) { return wanted.empty() || wanted.contains(pod.name); });
  inventory.SetCluster(std::move(state.cluster));
  return state.health;
}

absl::Status KeepTargets(const Flags& flags, std::vector<Recording::Container>& containers) {
  std::vector<Candidate> candidates;
  candidates.reserve(containers.size());
  for (const auto& container : containers)
    candidates.push_back(
        {container.facts.identity, container.pids, container.facts.manifest.workload, container.facts.venue});
  const auto found = ResolveTarget(flags.target, candidates, flags.narrowing);
  if (!found.ok()) return found.status();
  std::vector<Recording::Container> targets;
  for (const size_t index : *found) targets.push_back(std::move(containers[index]));
  containers = std::move(targets);
  return absl::OkStatus();
}

void ProbeAll(Inventory& inventory, Readers& readers, Clock& clock, const Inventory::Filter& only) {
  for (inventory.Probe(only); inventory.probing(); inventory.Probe(only))
    clock.WaitForInput(readers.descriptors(), readers.patience());
}

// By a process or an id. A shorter word, such as "db", can be a name too.
bool NamesOneContainer(string_view target) { return PidOfTarget(target) || (IsHex(target) && target.size() >= 12); }

absl::StatusOr<Recording> ReadView(const Flags& flags, const Startup& startup, Node& node) {
  Readers& readers = *startup.readers;
  SystemClock clock;
  const StateFile state(flags.state_dir, node.boot_id);
  Inventory inventory(flags.inventory, node, readers, clock, state.Read(true));
  inventory.Rescan();
  inventory.SetCluster(startup.objects);
  const auto api = startup.api ? std::optional(AskTheApi(flags, *startup.api, inventory)) : std::nullopt;

  const bool inspect = flags.mode == Flags::Mode::kInspect && !node.from_inside;
  // Only a probe tells the name of a container outside the pods, and whether a pod has started it.
  if (inspect && !NamesOneContainer(flags.target))
    ProbeAll(inventory, readers, clock, [](const WatchedContainer& one) { return one.evidence().is_stray(); });
  const auto targets = inspect ? FindTargets(inventory, flags) : std::set<uint64_t>();
  if (!targets.ok()) return targets.status();
  const auto is_wanted = [&](const WatchedContainer& container) {
    return !inspect || targets->contains(container.key());
  };
  inventory.SampleLoad(state.ReadLoad(), is_wanted);
  ProbeAll(inventory, readers, clock, is_wanted);
  Recording recording = inventory.Record(is_wanted);
  recording.health.api = api;
  return recording;
}

}  // namespace

absl::StatusOr<Recording> ReadNode(const Flags& flags, const Startup& startup) {
  if (!startup.inside) return ReadView(flags, startup, *startup.node);
  std::vector<Recording> recordings;
  for (const auto& view : startup.inside->views()) {
    auto recording = ReadView(flags, startup, *view);
    if (!recording.ok()) return recording.status();
    recordings.push_back(*std::move(recording));
  }
  Recording combined = startup.inside->Combine(std::move(recordings));
  if (flags.mode != Flags::Mode::kInspect) return combined;
  if (auto status = KeepTargets(flags, combined.containers); !status.ok()) return status;
  return combined;
}

// Of several nodes, --node-name chooses one.
absl::StatusOr<Recording> ReadReplay(const Flags& flags) {
  std::map<std::string, std::map<size_t, Missing>> nodes;  // Each one's recordings, by their digests.
  std::optional<Recording> chosen;
  size_t digest = 0;
  const auto is_named = [&](const Recording& one) { return one.node.name == flags.inventory.node_name; };
  const Omissions left_out =
      ReadRecordings(flags.replay, DecodeDetails, [&](const RecordingSource& source, Recording recording) {
        const std::string& name = recording.node.name;
        nodes[name][source.digest] = {source.input, name,
                                      "its recording of " + FormatUtc(recording.time) + " is left out"};
        if (chosen && std::tuple(is_named(recording), recording.time, source.digest) <=
                          std::tuple(is_named(*chosen), chosen->time, digest))
          return;
        chosen = std::move(recording);
        digest = source.digest;
      });
  for (const Missing& one : left_out.missing) Log(absl::StrCat(chosen ? "" : "cannot use ", Describe(one)));
  if (!chosen) return absl::DataLossError("--replay has no recording that can be used");
  const size_t unnamed = nodes.contains("") ? nodes[""].size() : 0;
  const size_t count = nodes.size() + (unnamed > 1 ? unnamed - 1 : 0);
  if (count > 1 && (chosen->node.name.empty() || !is_named(*chosen))) {
    return absl::InvalidArgumentError(
        absl::StrCat("--replay has recordings of ", count, " nodes; choose one with --node-name, or use --audit"));
  }
  for (const auto& [other, earlier] : nodes[chosen->node.name]) {
    if (other != digest) Log(Describe(earlier) + ": --replay takes the latest of a name, and --audit joins them");
  }
  if (flags.mode == Flags::Mode::kInspect) {
    if (auto status = KeepTargets(flags, chosen->containers); !status.ok()) return status;
  }
  return *std::move(chosen);
}

}  // namespace cpulens
