#include "agent/process_reads.h"

#include "agent/cgroup_reads.h"

namespace cpulens {
namespace {

std::string DenialWarning(const Node& node) {
  const auto [ptrace, dac] = node.capabilities;
  if (node.from_inside && !ptrace)
    return "some processes are marked denied: from inside, cpulens reads only those of its own user and group";
  if (ptrace && dac)
    return "some processes may not be read although no capability is missing: check AppArmor and SELinux";
  return absl::StrCat("some containers are marked denied: reading their processes takes ",
                      ptrace ? "" : "CAP_SYS_PTRACE", !ptrace && !dac ? " and " : "", dac ? "" : "CAP_DAC_READ_SEARCH",
                      ", as root");
}

void DeliverOutcome(Inventory& inventory, WatchedContainer& container, Readers::Outcome outcome) {
  const bool answered = outcome.kind == Readers::Outcome::Kind::kAnswered;
  const bool denied = outcome.result.process_facts.maps_denied || outcome.result.process_facts.environment_denied;
  const absl::Time now = inventory.Now();
  inventory.scheduler.FinishProcessRead(container, now, outcome);
  const WatchedContainer::Effects effects = container.Accept(now, std::move(outcome));
  inventory.scheduler.PlanAfterProcessRead(container, now, effects);
  if (denied && !container.evidence().is_pause()) inventory.LogOnce(DenialWarning(inventory.node));
  if (answered) inventory.namer.NameAfterProcessRead(container);
  // A pending start is decided by the next read of the cgroup, so that read is made before a write can spoil it.
  if (container.tracker().LacksOnlyAReading() && AdvanceEventsUntil(inventory)) {
    inventory.node.tree->BeginPass();
    ReadInFull(inventory, container, Trigger::kEvent);
  }
}

}  // namespace

void DispatchProcessReads(Inventory& inventory, ContainerFilter only) {
  Readers& readers = inventory.readers;
  // An outcome can make another read due.
  for (bool pumped = false;; pumped = true) {
    const absl::Time now = inventory.Now();
    const auto reads = inventory.scheduler.BeginProcessReads(now, readers.has_stuck_reader(), only);
    if (pumped && reads.empty()) break;
    for (const auto& [container, urgent, afresh] : reads)
      readers.Submit(container->BeginProcessRead(now, afresh), urgent);
    for (Readers::Outcome& outcome : readers.Pump()) {
      if (WatchedContainer* container = inventory.containers.Find(outcome.result.key))
        DeliverOutcome(inventory, *container, std::move(outcome));
    }
  }

  AgentHealth& health = inventory.health;
  const bool became_ready = !inventory.scheduler.has_first_reads_in_flight() && !std::exchange(health.ready, true);
  const bool replaced = std::exchange(health.reader_restarts, readers.replacements()) != readers.replacements();
  if (became_ready || replaced) ++inventory.context.revisions.snapshot;
  if (readers.lost()) inventory.LogOnce("both process readers are lost; /healthz fails until the agent is restarted");
}

}  // namespace cpulens
