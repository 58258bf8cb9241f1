// The latest that is known of one container, and what follows from that alone. Time plays no part.
#pragma once

#include <absl/time/time.h>

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "agent/revision.h"
#include "cgroup/container.h"
#include "model/facts.h"

namespace cpulens {

// What all containers of a node share.
struct NodeContext {
  KernelGaps gaps;
  std::optional<absl::Time> booted;  // Unknown on a recorded node.
  absl::Duration clock_step;         // How far the wall clock is ahead of Inventory::Now.
  std::optional<int> cores;
  std::optional<double> uptime;  // Of a recorded node.
  bool may_trace = false;
  bool pids_hidden = false;
  bool lists_every_unit = false;  // Not just those that have a quota or a runtime.

  // The containers add to these.
  std::map<std::string, uint64_t> read_errors;  // By reason.
  NodeRevisions revisions;
};

struct Evidence {
  ContainerCgroup cgroup;
  Identity identity;
  bool named = false;  // A log link or the API has its id, so it is no pause container.
  bool in_opaque_pod = false;
  std::shared_ptr<const Manifest> from_api;  // It is large, and most cgroups have none.
  std::optional<Starter> starter;
  std::shared_ptr<const ProcessFacts> process_facts;  // The last that succeeded.
  std::optional<Problem> failure;                     // Of a later one.
  std::map<int, int> pinned_cpus;                     // By pid, where the affinity mask is narrower than the cpuset.
  std::vector<Limits> recent_limits;                  // Those that a runtime may still be going by.
  bool throttled = false;
  std::optional<Constraint> constraint;
  std::vector<Spin> spins;  // Those of `process_facts` that the load bears out.

  const Manifest& manifest() const;
  bool has_processes() const { return !cgroup.groups.empty() || cgroup.hidden_processes; }
  bool read_as(ProcessFacts::Kind kind) const { return process_facts && process_facts->kind == kind; }
  bool is_sandbox() const { return read_as(ProcessFacts::Kind::kOpaque) && has_processes(); }
  bool is_pause() const;
  // Its pod has log links or is in the API, and it has neither. So it is surely no workload, and is not read any more.
  bool is_idle_pause() const { return is_pause() && !identity.pod.empty(); }
  bool is_unit() const { return cgroup.name.platform.is_unit(); }
  bool is_outside_pods() const { return !cgroup.pod && !named && !cgroup.name.id.empty(); }  // Never a unit.

  // Of the cgroup that the process is in. Null if it has left, or the limits cannot be read.
  const Limits* LimitsOf(int pid) const;
  std::optional<int> PinnedCpusOf(int pid) const;
};

// Its processes are outside the agent's pid namespace.
bool IsHidden(const Evidence& evidence, const NodeContext& node);

// Whether it is a workload that reports show.
bool IsListed(const Evidence& evidence, const NodeContext& node);

std::optional<Platform> PlatformOf(const Evidence& evidence);  // As ContainerFacts has it.
State StateOf(const Evidence& evidence, const NodeContext& node);
std::vector<Problem> ProblemsOf(const Evidence& evidence, const NodeContext& node);
std::vector<RuntimeFacts> RuntimesOf(const Evidence& evidence, const NodeContext& node);

}  // namespace cpulens
