#pragma once

#include <set>
#include <string>

#include "agent/container_table.h"
#include "agent/ended_containers.h"
#include "agent/namer.h"
#include "agent/node.h"
#include "agent/scheduler.h"
#include "host/clock.h"

namespace cpulens {

inline constexpr absl::Duration kMinClockStep = absl::Milliseconds(500);  // Less is no step of the wall clock.

// What is known of a node's containers, for one thread. The watch loop and the one-shot calls work on it with these:
//
//   discovery.h      finds containers that are new, changed or gone, by rescans and by events
//   cgroup_reads.h   reads their cgroups
//   process_reads.h  has the readers read their processes
//   day.h            remembers those that have ended, and restores the last day
//   snapshots.h      makes snapshots and recordings of them
struct Inventory {
  struct Options {
    std::string node_name;  // As in Namer.
    absl::Duration interval = absl::Seconds(10);
    bool lists_every_unit = false;  // As in NodeContext.
  };

  // All but `options` must outlive it.
  Inventory(const Options& options, Node& its_node, Readers& its_readers, const Clock& its_clock);

  // The agent's own time. It begins as the wall clock's, and does not move when that is set.
  absl::Time Now() const { return booted + clock.Steady(); }
  absl::Time WallClockNow() const { return Now() + context.clock_step; }
  absl::Time WallClockBooted() const { return booted + context.clock_step; }

  void LogOnce(const std::string& message);

  Node& node;
  Readers& readers;
  const Clock& clock;
  const absl::Time booted;
  const absl::Time began = Now();

  NodeContext context;
  ContainerTable containers{context};
  EndedContainers ended;
  Coverage coverage;  // In the agent's own time. CoverageOf adds the rest.
  Scheduler scheduler;
  Namer namer;
  absl::Time events_until = absl::InfinitePast();  // Every event before this has been handled.
  AgentHealth health;                              // HealthOf adds the rest.
  std::set<std::string> logged;
};

}  // namespace cpulens
