#include "agent/cgroup_reads.h"

#include "agent/day.h"
#include "cgroup/read.h"

namespace cpulens {
namespace {

bool HasLoad(const WatchedContainer& container) {
  return container.cgroup().limits && !container.evidence().is_pause();
}

auto QuotaAndShareOf(const ContainerCgroup& cgroup) {
  return cgroup.limits ? std::optional(std::pair{cgroup.limits->ContainerQuota(), cgroup.limits->share}) : std::nullopt;
}

// Right after its own counters, so that all levels are of one moment.
void ReadLoad(Inventory& inventory, WatchedContainer& container) {
  if (!HasLoad(container)) return;
  LoadSample reading = ReadLoadSample(*inventory.node.tree, container.cgroup(), container.meter().reading());
  reading.taken = absl::ToDoubleSeconds(inventory.clock.Steady());
  container.NoteLoad(std::move(reading));
}

// Any difference that it finds leads to a full read.
void CheckQuickly(Inventory& inventory, WatchedContainer& container, Trigger trigger) {
  // One without a name may be a pause container, which no rescan will read.
  const bool keep_open = trigger == Trigger::kRescan || container.evidence().named;
  const auto check = ReadQuickCheck(*inventory.node.tree, container.cgroup(), keep_open);
  if (!check) return ReadInFull(inventory, container, trigger);
  const absl::Time now = inventory.Now();
  container.Update(now, inventory.events_until, *check);
  const Scheduler::Next next = inventory.scheduler.PlanAfterQuickCheck(container, now, trigger);
  if (next == Scheduler::Next::kPids && !CheckProcesses(*inventory.node.tree, container.cgroup()))
    return ReadInFull(inventory, container, trigger);
  if (Scheduler::IsLoadReadDue(container)) ReadLoad(inventory, container);
}

}  // namespace

void ReadAtRescan(Inventory& inventory, WatchedContainer& container) {
  const Scheduler::Next next = inventory.scheduler.BeginTurn(container);
  if (next == Scheduler::Next::kNothing) return;
  if (next == Scheduler::Next::kFullRead) {
    ReadInFull(inventory, container, Trigger::kRescan);
  } else {
    CheckQuickly(inventory, container, Trigger::kRescan);
  }
  inventory.scheduler.EndTurn(container);
}

void ReadInFull(Inventory& inventory, WatchedContainer& container, Trigger trigger) {
  ContainerCgroup cgroup = ReadContainer(*inventory.node.tree, container.cgroup().path);
  const bool resized = QuotaAndShareOf(cgroup) != QuotaAndShareOf(container.cgroup());
  ApplyFullRead(inventory, container, std::move(cgroup), trigger, trigger == Trigger::kEvent || resized);
  if (!resized) return;
  ++inventory.context.revisions.pods;
  inventory.namer.Name(container);  // Its manifest may now be older than its limits.
}

void PollDueContainers(Inventory& inventory) {
  const std::vector<WatchedContainer*> due = inventory.scheduler.PollsDueAt(inventory.Now());
  if (due.empty()) return;
  AdvanceEventsUntil(inventory);
  inventory.node.tree->BeginPass();
  for (WatchedContainer* container : due) {
    const auto check = ReadCpuTime(*inventory.node.tree, container->cgroup());
    if (!check ||
        inventory.scheduler.PlanAfterCpuTime(*container, inventory.Now(), *check) == Scheduler::Next::kQuickCheck)
      CheckQuickly(inventory, *container, Trigger::kEvent);
  }
}

void ApplyFullRead(Inventory& inventory, WatchedContainer& container, ContainerCgroup cgroup, Trigger trigger,
                   bool urgent) {
  const absl::Time now = inventory.Now();
  const bool new_limits = cgroup.limits != container.cgroup().limits;
  // Events carry no time, but an overdue poll shows that they have had to wait.
  const bool seen_live = trigger == Trigger::kEvent && !inventory.scheduler.IsPollOverdue(container, now);
  const bool had_processes = container.evidence().has_processes();
  container.Update(now, inventory.events_until, std::move(cgroup), seen_live);
  inventory.scheduler.PlanAfterFullRead(container, now, urgent);
  if (new_limits || Scheduler::IsLoadReadDue(container)) ReadLoad(inventory, container);
  if (had_processes && !container.evidence().has_processes()) RememberEnded(inventory, container);
}

void SampleLoad(Inventory& inventory, const StoredLoad& earlier, ContainerFilter only) {
  inventory.scheduler.NoteLoadSample(inventory.Now());
  for (auto& [path, container] : inventory.containers) {
    if (!HasLoad(container) || !only(container)) continue;
    if (!container.meter().current()) ReadLoad(inventory, container);
    const auto found = earlier.find({path, container.cgroup().inode});
    container.SampleLoad(found == earlier.end() ? std::vector<LoadSample>() : found->second,
                         inventory.node.tree->ContainerAt(path).ReadPressure());
  }
}

bool AdvanceEventsUntil(Inventory& inventory) {
  const absl::Time now = inventory.Now();
  if (inventory.node.watcher.HasEvents()) return false;
  inventory.events_until = now;
  return true;
}

}  // namespace cpulens
