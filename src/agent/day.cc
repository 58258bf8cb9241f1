#include "agent/day.h"

#include <absl/algorithm/container.h>

#include <tuple>

namespace cpulens {
namespace {

// How far the wall clock was stepped since the file was written.
absl::Duration StepSince(const JournalHeader& header, const Inventory& inventory) {
  const absl::Duration step = inventory.WallClockBooted() - header.booted;
  return absl::AbsDuration(step) < kMinClockStep ? absl::ZeroDuration() : step;
}

// `present` is the inventory's container of that path, or null.
bool StillRuns(const RememberedContainer& stored, const WatchedContainer* present, const CgroupTree& tree) {
  const ContainerFacts& facts = stored.recorded.facts;
  // The writer may have watched more of the node than this inventory does.
  if (present == nullptr) return tree.Exists(facts.cgroup_path);
  // The cgroup of a sandbox's container never has a process.
  return present->cgroup().inode == stored.inode && (present->evidence().has_processes() || facts.state != State::kOk);
}

}  // namespace

void RememberEnded(Inventory& inventory, WatchedContainer& container) {
  auto ended = container.End(inventory.Now());
  if (!ended) return;
  const ContainerCgroup& cgroup = container.cgroup();
  const bool is_in_api = cgroup.pod && container.evidence().named;
  inventory.ended.Add({cgroup.inode, *std::move(ended)}, is_in_api ? cgroup.pod->uid : "");
  ++inventory.context.revisions.day;
}

void CompleteEndedManifests(Inventory& inventory) {
  const auto resolve = [&](const std::string& pod_uid, const std::string& container) {
    return inventory.namer.ManifestOfEnded(pod_uid, container);
  };
  if (inventory.ended.CompleteManifests(resolve)) ++inventory.context.revisions.day;
}

void NoteLoadSampled(Inventory& inventory) {
  const absl::Time now = inventory.Now();
  inventory.coverage.AddWatched({inventory.began, now});
  inventory.coverage.DropBefore(now - kRetention);
  inventory.ended.Expire(inventory.WallClockNow());
  ++inventory.context.revisions.day;
  ++inventory.context.revisions.load;
}

void RestoreDay(const StoredDay& day, Inventory& inventory, absl::FunctionRef<void(RememberedContainer)> take_ended) {
  const bool same_boot = day.header.boot_id == inventory.node.boot_id;
  const absl::Duration step = same_boot ? StepSince(day.header, inventory) : absl::ZeroDuration();
  const Coverage coverage = day.coverage.Shifted(step);
  for (const Interval& watched : coverage.Shifted(-inventory.context.clock_step).watched)
    inventory.coverage.AddWatched(watched);
  inventory.coverage.dropped_until = std::max(inventory.coverage.dropped_until, coverage.dropped_until);
  const absl::Time last_watched = coverage.watched.empty() ? absl::InfinitePast() : coverage.watched.back().to;

  std::map<std::string, WatchedContainer*> present;
  for (auto& [path, container] : inventory.containers) present[container.ReportedPath()] = &container;
  for (const auto& [key, text] : day.containers) {
    RememberedContainer stored = DecodeContainerLine(text);
    Past& past = stored.recorded.past;
    if (!past.ended) {
      if (const auto steps = day.steps.find(key); steps != day.steps.end())
        past.load_history = steps->second.Since().Shifted(step);
      const auto found = present.find(stored.recorded.facts.cgroup_path);
      WatchedContainer* container = found == present.end() ? nullptr : found->second;
      if (same_boot && StillRuns(stored, container, *inventory.node.tree)) {
        if (container != nullptr) container->Merge(past.load_history);
        continue;
      }
      past.ended = std::max(last_watched, past.started.value_or(last_watched));
    }
    if (inventory.WallClockNow() - *past.ended <= kRetention) take_ended(std::move(stored));
  }
}

Coverage CoverageOf(const Inventory& inventory) {
  Coverage coverage = inventory.coverage.Shifted(inventory.context.clock_step);
  coverage.dropped_until = std::max(coverage.dropped_until, inventory.ended.dropped_until());
  return coverage;
}

void AddEnded(std::vector<Recording::Container> ended, Recording& recording) {
  absl::c_sort(ended, [](const Recording::Container& a, const Recording::Container& b) {
    const Identity& x = a.facts.identity;
    const Identity& y = b.facts.identity;
    return std::tie(x.pod_namespace, x.pod, x.container, b.past.ended) <
           std::tie(y.pod_namespace, y.pod, y.container, a.past.ended);
  });
  for (Recording::Container& container : ended) {
    Reassess(container);
    recording.containers.push_back(std::move(container));
  }
}

}  // namespace cpulens
