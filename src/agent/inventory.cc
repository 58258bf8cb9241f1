// Feeding the containers. inventory_names.cc names them, inventory_pauses.cc puts pause containers aside, and
// inventory_snapshot.cc turns the rest into snapshots.
#include "agent/inventory.h"

#include <absl/strings/str_cat.h>

#include <algorithm>

#include "host/log.h"

namespace cpulens {

Inventory::Inventory(Options options, Node& node, Readers& readers, const Clock& clock, StoredContainers restored)
    : options_(std::move(options)),
      node_(node),
      readers_(readers),
      clock_(clock),
      booted_(clock.Booted()),
      restored_(std::move(restored)),
      node_name_(options_.node_name.empty() && !node.from_inside ? node.hostname : options_.node_name) {
  if (node.live) {
    context_.booted = booted_;
  } else {
    context_.uptime = node.ReadUptime();
  }
  context_.gaps = node.tree->gaps();
  context_.may_trace = node.capabilities.sys_ptrace;
  context_.lists_every_unit = options_.lists_every_unit;
  health_.scan_interval = options_.interval;
}

void Inventory::SetMember(std::set<uint64_t>& keys, uint64_t key, bool member) {
  if (member) {
    keys.insert(key);
  } else {
    keys.erase(key);
  }
}

bool Inventory::WatchLinks() {
  // Adding it again finds a directory that is new or was made anew, and is refused for one that is watched.
  const auto watch = node_.watcher.Add(node_.root, kLogLinkDirectory);
  if (!watch) return false;
  if (links_watch_) node_.watcher.Remove(*links_watch_);
  links_watch_ = watch;
  return true;
}

// The times in the histories move with the wall clock, so that they stay as long ago as they are.
void Inventory::FollowWallClock() {
  constexpr absl::Duration kMinStep = absl::Milliseconds(500);
  const absl::Duration step = clock_.Booted() - booted_;
  if (absl::AbsDuration(step - context_.clock_step) < kMinStep) return;
  context_.clock_step = step;
  for (auto& [path, container] : containers_) container.NoteClockStep();
}

bool Inventory::Listen() {
  const absl::Time now = Now();
  if (node_.watcher.HasEvents()) return false;
  heard_until_ = now;
  return true;
}

void Inventory::Rescan() {
  constexpr int kMaxRescansPerSweep = 12;
  constexpr int kReadingsPerRescan = 8;  // These cost so little that a small node is read in full more often.
  const absl::Time began = Now();
  FollowWallClock();
  Listen();
  health_.last_scan_steady = clock_.Steady();
  const int by_size = static_cast<int>(containers_.size() / kReadingsPerRescan);
  const bool heard_all = node_.tree->BeginRescan();
  const int rescans_per_reading = heard_all ? std::min(by_size, Rota::kMaxRescansPerReading) : 1;
  const bool sweeps = WatchLinks() || ++unswept_ >= std::min(rescans_per_reading, kMaxRescansPerSweep);
  const CgroupTree::Changes changes = sweeps ? node_.tree->Sweep() : CgroupTree::Changes();
  if (std::exchange(cores_read_at_, node_.tree->online().size()) != cores_read_at_) context_.cores = node_.ReadCores();
  const bool links_changed = sweeps && links_.Rescan(node_.root);
  for (const std::string& path : changes.removed) Remove(path);
  PutPausesAside();
  for (auto& [path, container] : containers_) {
    if (container.evidence().is_idle_pause()) continue;
    if (container.IsReadingDue(rescans_per_reading)) {
      Refresh(container, Source::kRescan);
    } else {
      Visit(container, Source::kRescan);
    }
    container.NoteRescan(containers_.size());
  }
  // If no event was missed, these have only just come, and their limits may still be being written.
  for (const std::string& path : changes.touched) Admit(path, heard_all ? Source::kEvent : Source::kRescan);
  if (links_changed) {
    TakeBackLinked("");
    LinksChanged();
  }
  FollowStarters();
  if (sweeps && !node_.from_inside) CheckPidsVisible();
  if (sweeps) unswept_ = 0;
  restored_.clear();
  if (!node_.watcher.complete() && node_.wants_watches && said_.insert("watches").second) {
    Log("warning: out of inotify watches or instances, so some changes wait for a rescan; raise "
        "fs.inotify.max_user_watches, fs.inotify.max_user_instances or --max-watches");
  }
  snapshot_stale_ = true;
  health_.last_scan = began + context_.clock_step;
  health_.scan_took = Now() - began;
}

// At a rescan or a look: reads no more than its changes, and its turn, call for.
void Inventory::Visit(WatchedContainer& container, Source source) {
  const auto glimpse = node_.tree->Glance(container.cgroup());
  if (!glimpse) return Refresh(container, source);
  const bool process_facts = container.Confirm(Now(), heard_until_, *glimpse, source == Source::kEvent);
  if (process_facts && !node_.tree->HasSameProcesses(container.cgroup())) return Refresh(container, source);
  if (container.meter().IsReadingDue(glimpse->counters)) ReadLoad(container);
  if (container.probes().wanted()) wanting_[container.key()] |= source == Source::kEvent;
  Settle(container);
}

void Inventory::HandleEvents() {
  const absl::Time began = Now();
  const Watcher::Events events = node_.watcher.Drain();
  if (events.overflowed) {
    ++health_.overflows;
    node_.tree->NoteLostEvents();
    return Rescan();
  }
  if (events.all) heard_until_ = began;
  std::vector<std::string> changed_links;
  for (const Watcher::Event& event : events.list) {
    if (event.watch == links_watch_ && links_.Update(node_.root, event.name)) changed_links.push_back(event.name);
    // A pod's cgroup can come or go without a container.
    if (event.directory) snapshot_stale_ = true;
  }
  const CgroupTree::Changes changes = node_.tree->Apply(events.list);
  for (const std::string& path : changes.removed) Remove(path);
  for (const std::string& path : changes.touched) {
    const auto known = containers_.find(path);
    if (known == containers_.end()) {
      Admit(path, Source::kEvent);
    } else {
      Refresh(known->second, Source::kEvent);
    }
  }
  for (const std::string& name : changed_links) {
    if (const LogLink* link = links_.FindByName(name)) TakeBackLinked(link->id);
  }
  if (!changed_links.empty()) LinksChanged();
}

void Inventory::LookAtYoung() {
  const std::vector<uint64_t> due = looks_.DueAt(Now());
  Listen();
  node_.tree->BeginPass();
  for (const uint64_t key : due) {
    WatchedContainer& container = *by_key_.at(key);
    if (container.SleepsThroughLook(Now(), node_.tree->TakePulse(container.cgroup()))) {
      Settle(container);
    } else {
      Visit(container, Source::kEvent);
    }
  }
}

absl::Duration Inventory::until_next_look() const { return looks_.next() - Now(); }

void Inventory::Remove(const std::string& path) {
  if (containers_.contains(path)) {
    Drop(path);
  } else if (!ForgetAside(path)) {
    return;
  }
  snapshot_stale_ = state_stale_ = pods_stale_ = true;
}

void Inventory::Drop(const std::string& path) {
  const auto found = containers_.find(path);
  const uint64_t key = found->second.key();
  if (found->second.probes().in_flight()) --probes_out_;
  readers_.Forget(key);
  by_key_.erase(key);
  wanting_.erase(key);
  looks_.Set(key, absl::InfiniteFuture());
  unprobed_.erase(key);
  unnamed_.erase(key);
  paused_.erase(key);
  starters_.erase(key);
  containers_.erase(found);
}

void Inventory::Admit(const std::string& path, Source source) {
  ContainerCgroup cgroup = node_.tree->Read(path);
  auto stored = restored_.extract(path);
  const History history =
      stored && stored.mapped().inode == cgroup.inode ? std::move(stored.mapped().history) : History();
  const uint64_t key = ++last_key_;
  const bool from_birth = !ForgetAside(path) && source == Source::kEvent;
  const absl::Time now = Now();
  WatchedContainer& container =
      containers_.try_emplace(path, key, now, from_birth, history, context_, health_.read_errors).first->second;
  by_key_[key] = &container;
  container.Update(now, heard_until_, std::move(cgroup), from_birth);
  ReadLoad(container);
  NoteResize(container);
  if (container.probes().wanted()) wanting_[key] = from_birth;
  Settle(container);
}

void Inventory::Refresh(WatchedContainer& container, Source source) {
  const Evidence& evidence = container.evidence();
  const auto quota_and_share = [&] {
    const auto& limits = container.cgroup().limits;
    return limits ? std::optional(std::pair{limits->ContainerQuota(), limits->share}) : std::nullopt;
  };
  const auto before = quota_and_share();
  ContainerCgroup cgroup = node_.tree->Read(evidence.cgroup.path);
  const bool moved = cgroup.limits != evidence.cgroup.limits;
  container.Update(Now(), heard_until_, std::move(cgroup), source == Source::kEvent);
  if (moved || container.meter().IsReadingDue(evidence.cgroup.counters)) ReadLoad(container);
  const bool resized = quota_and_share() != before;
  if (resized) NoteResize(container);
  if (container.probes().wanted()) wanting_[container.key()] |= source == Source::kEvent || resized;
  Settle(container);
}

// Right after its own counters, so that all levels are of one moment.
void Inventory::ReadLoad(WatchedContainer& container) {
  if (!container.cgroup().limits || container.evidence().is_pause()) return;
  LoadSample reading = node_.tree->ReadLoad(container.cgroup(), container.meter().reading());
  reading.taken = absl::ToDoubleSeconds(clock_.Steady());
  container.NoteLoad(std::move(reading));
}

// Its request or limit is new, so its pod's objects and the node's sums may be too.
void Inventory::NoteResize(WatchedContainer& container) {
  pods_stale_ = true;
  Name(container);
}

void Inventory::Settle(WatchedContainer& container) {
  looks_.Set(container.key(), container.looks().next());
  snapshot_stale_ = container.TakeNews() || snapshot_stale_;
  state_stale_ = state_stale_ || container.stored_stale();
}

void Inventory::ReadProcesses(const Filter& only) {
  std::map<uint64_t, bool> passed_over;
  const bool first_round = !health_.ready && unprobed_.empty();
  for (bool first = true; first || !wanting_.empty(); first = false) {
    const absl::Time now = Now();
    for (const auto& [key, urgent] : std::exchange(wanting_, {})) {
      WatchedContainer& container = *by_key_.at(key);
      if (only && !only(container)) {
        passed_over.emplace(key, urgent);
        continue;
      }
      auto request = container.TakeRequest(now, readers_.has_stuck_reader());
      if (!request) continue;
      readers_.Submit(*std::move(request), urgent);
      ++probes_out_;
      if (first_round) unprobed_.insert(key);
    }
    for (Readers::Outcome& outcome : readers_.Pump()) {
      const auto found = by_key_.find(outcome.result.key);
      if (found == by_key_.end()) continue;
      WatchedContainer& container = *found->second;
      const bool fresh = outcome.kind == Readers::Outcome::Kind::kAnswered;
      --probes_out_;
      unprobed_.erase(container.key());
      container.Accept(Now(), std::move(outcome));
      if (fresh) {
        ReportDenial(container);
        FindStarter(container);
        Name(container);
        if (container.evidence().is_pause()) NameSiblingsOfPause(container);
      }
      if (container.lacks_only_a_reading() && Listen()) {
        node_.tree->BeginPass();
        Refresh(container, Source::kEvent);
      }
      if (container.probes().wanted()) wanting_[container.key()] = true;
      Settle(container);
    }
  }
  wanting_ = std::move(passed_over);
  if (unprobed_.empty() && !std::exchange(health_.ready, true)) snapshot_stale_ = true;
  if (std::exchange(health_.reader_restarts, readers_.replacements()) != health_.reader_restarts)
    snapshot_stale_ = true;
  if (readers_.lost() && said_.insert("lost").second)
    Log("both process readers are lost; /healthz fails until the agent is restarted");
}

void Inventory::SampleLoad(const StoredLoad& earlier, const Filter& only) {
  for (auto& [path, container] : containers_) {
    if (!container.cgroup().limits || container.evidence().is_pause() || (only && !only(container))) continue;
    if (!container.meter().current()) ReadLoad(container);
    const auto found = earlier.find({path, container.cgroup().inode});
    container.SampleLoad(found == earlier.end() ? std::vector<LoadSample>() : found->second,
                         node_.tree->ReadPressure(path));
    Settle(container);
  }
}

void Inventory::Merge(const StoredContainers& stored) {
  for (const auto& [path, theirs] : stored) {
    const auto found = containers_.find(path);
    if (found == containers_.end() || found->second.cgroup().inode != theirs.inode) continue;
    found->second.Merge(theirs.history);
    Settle(found->second);
  }
  state_stale_ = true;
}

// Without hostPID, cgroup.procs shows zeros on v2, and nothing on v1 although the containers use CPU.
void Inventory::CheckPidsVisible() {
  size_t visible = aside_.size();
  size_t zeros = 0;
  size_t empty = 0;
  for (const auto& [path, container] : containers_) {
    const ContainerCgroup& cgroup = container.cgroup();
    // A slice has used CPU without any process of its own.
    if (container.evidence().is_unit()) continue;
    visible += cgroup.groups.empty() ? 0 : 1;
    zeros += cgroup.groups.empty() && cgroup.hidden_processes ? 1 : 0;
    empty += cgroup.limits && cgroup.groups.empty() && cgroup.counters.usage_seconds > 0 ? 1 : 0;
  }
  const bool v1 = node_.tree->version() == CgroupVersion::kV1;
  // In a recording, one or two empty cgroups are containers that have just ended.
  const bool hidden = v1 ? empty > visible && (node_.live ? node_.in_pid_namespace : empty > 2) : zeros > visible;
  health_.host_pids_visible = !hidden;
  if (hidden && said_.insert("hostPID").second)
    Log("the containers' processes are not visible from this pid namespace: set hostPID: true");
  if (std::exchange(context_.pids_hidden, hidden) == hidden) return;
  for (auto& [path, container] : containers_) {
    container.Invalidate();
    Refresh(container, Source::kRescan);
  }
}

void Inventory::ReportDenial(const WatchedContainer& container) {
  const auto& process_facts = container.evidence().process_facts;
  if (!process_facts || container.evidence().is_pause() ||
      !(process_facts->maps_denied || process_facts->environment_denied) || !said_.insert("denied").second)
    return;
  const auto [ptrace, dac] = node_.capabilities;
  if (node_.from_inside && !ptrace)
    return Log("some processes are marked denied: from inside, cpulens reads only those of its own user and group");
  if (ptrace && dac)
    return Log("some processes may not be read although no capability is missing: check AppArmor and SELinux");
  Log(absl::StrCat("some containers are marked denied: reading their processes takes ", ptrace ? "" : "CAP_SYS_PTRACE",
                   !ptrace && !dac ? " and " : "", dac ? "" : "CAP_DAC_READ_SEARCH", ", as root"));
}

}  // namespace cpulens
