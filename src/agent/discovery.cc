#include "agent/discovery.h"

#include "agent/cgroup_reads.h"
#include "agent/day.h"
#include "cgroup/read.h"

namespace cpulens {
namespace {

void AddContainer(Inventory& inventory, const std::string& path, Trigger trigger, const StoredContainers& restored) {
  ContainerCgroup cgroup = ReadContainer(*inventory.node.tree, path);
  const auto stored = restored.find(path);
  const History history =
      stored != restored.end() && stored->second.inode == cgroup.inode ? stored->second.history : History();
  WatchedContainer& container = inventory.containers.Add(path, inventory.Now(), trigger == Trigger::kEvent, history);
  inventory.scheduler.Add(container);
  ApplyFullRead(inventory, container, std::move(cgroup), trigger, trigger == Trigger::kEvent);
  inventory.namer.Add(container);
}

void RemoveContainer(Inventory& inventory, const std::string& path) {
  WatchedContainer* container = inventory.containers.Find(path);
  if (container == nullptr) return;
  RememberEnded(inventory, *container);
  inventory.readers.Forget(container->key());
  inventory.scheduler.Remove(*container);
  inventory.namer.Remove(*container);
  inventory.containers.Remove(path);
}

// The times in the histories move with the wall clock, so that each stays as long ago as it is.
void FollowWallClock(Inventory& inventory) {
  const absl::Duration step = inventory.clock.Booted() - inventory.booted;
  if (absl::AbsDuration(step - inventory.context.clock_step) < kMinClockStep) return;
  inventory.context.clock_step = step;
  for (auto& [path, container] : inventory.containers) container.NoteHistoryChanged();
}

// Without hostPID, cgroup.procs shows zeros on v2, and nothing on v1 although the containers use CPU.
bool ArePidsHidden(const ContainerTable& containers, const Node& node) {
  size_t visible = 0;
  size_t zeros = 0;
  size_t empty = 0;
  for (const auto& [path, container] : containers) {
    const ContainerCgroup& cgroup = container.cgroup();
    // A slice has used CPU without any process of its own.
    if (container.evidence().is_unit()) continue;
    visible += cgroup.groups.empty() ? 0 : 1;
    zeros += cgroup.groups.empty() && cgroup.hidden_processes ? 1 : 0;
    empty += cgroup.limits && cgroup.groups.empty() && cgroup.counters.usage_seconds > 0 ? 1 : 0;
  }
  if (node.tree->version() == CgroupVersion::kV2) return zeros > visible;
  // On a recorded node, one or two empty cgroups are containers that have just ended.
  return empty > visible && (node.live ? node.in_pid_namespace : empty > 2);
}

void CheckPidsVisible(Inventory& inventory) {
  const bool hidden = ArePidsHidden(inventory.containers, inventory.node);
  if (hidden) inventory.LogOnce("the containers' processes are not visible from this pid namespace: set hostPID: true");
  if (std::exchange(inventory.context.pids_hidden, hidden) == hidden) return;
  for (auto& [path, container] : inventory.containers) {
    container.NoteFactsChanged();
    ReadInFull(inventory, container, Trigger::kRescan);
  }
}

}  // namespace

void Rescan(Inventory& inventory, const StoredContainers& restored) {
  CgroupTree& tree = *inventory.node.tree;
  const absl::Time began = inventory.Now();
  FollowWallClock(inventory);
  AdvanceEventsUntil(inventory);
  const int online_before = tree.online().size();
  const bool saw_every_write = tree.BeginRescan();
  inventory.scheduler.BeginRescan(inventory.containers.CountActive(), saw_every_write);
  if (!inventory.health.ready || tree.online().size() != online_before)
    inventory.context.cores = inventory.node.ReadCores();

  const bool sweeps = inventory.namer.WatchLinks() || inventory.scheduler.IsSweepDue();
  CgroupTree::Changes changes;
  if (sweeps) {
    inventory.scheduler.NoteSweep();
    changes = tree.Sweep();
    inventory.namer.ListLinks();
  }
  for (const std::string& path : changes.removed) RemoveContainer(inventory, path);
  for (auto& [path, container] : inventory.containers) ReadAtRescan(inventory, container);
  // If no event was missed, these have only just come, and their limits may still be being written.
  for (const std::string& path : changes.touched)
    AddContainer(inventory, path, saw_every_write ? Trigger::kEvent : Trigger::kRescan, restored);
  inventory.namer.NameAfterLinks();
  inventory.namer.NameAllByStarters();
  if (sweeps && !inventory.node.from_inside) CheckPidsVisible(inventory);

  if (!inventory.node.watcher.complete() && inventory.node.wants_watches) {
    inventory.LogOnce(
        "warning: out of inotify watches or instances, so some changes wait for a rescan; raise "
        "fs.inotify.max_user_watches, fs.inotify.max_user_instances or --max-watches");
  }
  ++inventory.context.revisions.snapshot;
  inventory.health.last_scan = began + inventory.context.clock_step;
  inventory.health.last_scan_steady = began - inventory.booted;
  inventory.health.scan_took = inventory.Now() - began;
}

void HandleEvents(Inventory& inventory) {
  const absl::Time began = inventory.Now();
  const Watcher::Events events = inventory.node.watcher.Drain();
  if (events.overflowed) {
    ++inventory.health.overflows;
    inventory.node.tree->NoteLostEvents();
    return Rescan(inventory);
  }
  if (events.all) inventory.events_until = began;
  for (const Watcher::Event& event : events.list) {
    inventory.namer.HandleEvent(event);
    // A pod's cgroup can come or go without a container.
    if (event.directory) ++inventory.context.revisions.snapshot;
  }
  const CgroupTree::Changes changes = inventory.node.tree->Apply(events.list);
  for (const std::string& path : changes.removed) RemoveContainer(inventory, path);
  for (const std::string& path : changes.touched) {
    if (WatchedContainer* known = inventory.containers.Find(path)) {
      ReadInFull(inventory, *known, Trigger::kEvent);
    } else {
      AddContainer(inventory, path, Trigger::kEvent, {});
    }
  }
  inventory.namer.NameAfterLinks();
}

}  // namespace cpulens
