#include "agent/watch_loop.h"

#include <algorithm>

#include "agent/cgroup_reads.h"
#include "agent/discovery.h"
#include "agent/process_reads.h"
#include "agent/snapshots.h"

namespace cpulens {
namespace {

// The changes of one start share a write. Where the file is very large, so do several starts.
absl::Duration SaveDelay(const ContainerTable& containers) {
  return std::max(absl::Milliseconds(400), static_cast<int64_t>(containers.CountActive()) * absl::Milliseconds(1));
}

void MergeHistories(const StoredContainers& stored, ContainerTable& containers) {
  for (const auto& [path, theirs] : stored) {
    WatchedContainer* ours = containers.Find(path);
    if (ours != nullptr && ours->cgroup().inode == theirs.inode) ours->Merge(theirs.history);
  }
}

}  // namespace

WatchLoop::WatchLoop(const Options& options, Node& node, Readers& readers, Clock& clock)
    : stop_fd_(options.stop_fd),
      clock_(clock),
      state_(options.state_dir, node.boot_id),
      inventory_(options.inventory, node, readers, clock) {
  // The histories and the counters go on from where the last agent left them.
  const auto stored = state_.TakeOver();
  RescanAndSample(stored ? *stored : state_.Read(false), state_.ReadLoad());
  inventory_.namer.SetCluster(options.objects);
  if (options.api) {
    ApiConfig config = *options.api;
    config.node_name = inventory_.namer.node_name();
    api_health_.emplace();
    api_.emplace(config);
  }
  DispatchProcessReads(inventory_);
  pods_seen_ = inventory_.context.revisions.pods;
  SaveIfDue();
}

bool WatchLoop::Step(absl::Duration timeout, std::initializer_list<int> wakers) {
  const Scheduler& scheduler = inventory_.scheduler;
  const Readers& readers = inventory_.readers;
  const int events_fd = inventory_.node.watcher.fd();
  const absl::Time next_read = std::min(scheduler.next_rescan(), scheduler.next_poll());
  timeout = std::min({timeout, next_save_ - clock_.Steady(), next_read - inventory_.Now(), readers.timeout()});
  std::vector<int> descriptors = readers.descriptors();
  descriptors.push_back(stop_fd_);
  descriptors.insert(descriptors.end(), wakers);
  if (api_) descriptors.push_back(api_->fd());
  if (const absl::Duration wait = next_events_ - clock_.Steady(); wait > absl::ZeroDuration()) {
    timeout = std::min(timeout, wait);
  } else {
    descriptors.push_back(events_fd);
  }

  for (const int fd : clock_.WaitForInput(descriptors, timeout)) {
    if (fd == stop_fd_) return false;
    if (fd == events_fd) HandleEventsAtBoundedRate();
    if (api_ && fd == api_->fd()) TakeApiState();
  }
  if (inventory_.Now() >= scheduler.next_rescan()) {
    // Pending events first, so that the changes they stand for count as seen live.
    HandleEvents(inventory_);
    RescanAndSample();
  }
  PollDueContainers(inventory_);
  DispatchProcessReads(inventory_);
  const Revision pods = inventory_.context.revisions.pods;
  if (api_ && std::exchange(pods_seen_, pods) != pods) api_->NoteChange();
  SaveIfDue();
  return true;
}

// A wait follows each batch, so that a flood of events takes a bounded share of the time.
void WatchLoop::HandleEventsAtBoundedRate() {
  constexpr int kWaitPerWork = 4;
  const absl::Duration began = clock_.Steady();
  HandleEvents(inventory_);
  const absl::Duration ended = clock_.Steady();
  next_events_ = ended + std::clamp((ended - began) * kWaitPerWork, absl::Milliseconds(1), absl::Milliseconds(200));
}

void WatchLoop::RescanAndSample(const StoredContainers& restored, const StoredLoad& earlier_load) {
  inventory_.scheduler.PlanNextRescan(inventory_.Now());
  Rescan(inventory_, restored);
  if (inventory_.scheduler.IsLoadSampleDue(inventory_.Now())) {
    SampleLoad(inventory_, earlier_load);
    WriteLoad();
  }
}

void WatchLoop::TakeApiState() {
  ApiState state = api_->Take();
  api_health_ = std::move(state.health);
  ++inventory_.context.revisions.snapshot;
  inventory_.namer.SetCluster(std::move(state.cluster));
}

void WatchLoop::SaveIfDue() {
  ContainerTable& containers = inventory_.containers;
  if (history_saved_ != inventory_.context.revisions.history && next_save_ == absl::InfiniteDuration())
    next_save_ = clock_.Steady() + SaveDelay(containers);
  if (clock_.Steady() < next_save_) return;
  const bool was_ok = state_.ok();
  if (const auto stored = state_.is_writer() ? std::nullopt : state_.TakeOver()) MergeHistories(*stored, containers);
  WriteState();
  history_saved_ = inventory_.context.revisions.history;
  if (was_ok != state_.ok()) ++inventory_.context.revisions.snapshot;
  // While another agent has the lock, or the file cannot be written, this one tries again.
  const absl::Duration retry = state_.ok() ? SaveDelay(containers) : inventory_.health.scan_interval;
  next_save_ = state_.is_writer() ? absl::InfiniteDuration() : clock_.Steady() + retry;
}

void WatchLoop::WriteState() {
  if (!state_.is_writer()) return;
  std::vector<std::string> texts;
  for (const auto& [path, container] : inventory_.containers) {
    if (container.is_stored())
      texts.push_back(EncodeStoredContainer(path, container.cgroup().inode, container.WallClockHistory()));
  }
  state_.Write(texts);
}

void WatchLoop::WriteLoad() {
  if (!state_.is_writer()) return;
  StoredLoad load;
  for (const auto& [path, container] : inventory_.containers) {
    if (container.meter().reading() && !container.evidence().is_pause())
      load[{path, container.cgroup().inode}] = container.meter().Stored();
  }
  state_.WriteLoad(load);
}

void WatchLoop::Finish() {
  WriteState();
  WriteLoad();
}

AgentHealth WatchLoop::Health() const {
  AgentHealth health = HealthOf(inventory_);
  health.state_file_ok = state_.ok();
  health.api = api_health_;
  return health;
}

std::shared_ptr<const Snapshot> WatchLoop::MakeSnapshot() {
  Snapshot snapshot = TakeSnapshot(inventory_, Health());
  snapshot.serial = ++snapshots_;
  return std::make_shared<const Snapshot>(std::move(snapshot));
}

Recording WatchLoop::Record() { return MakeRecording(inventory_, Health()); }

}  // namespace cpulens
