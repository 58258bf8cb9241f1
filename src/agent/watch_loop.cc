#include "agent/watch_loop.h"

#include <malloc.h>

#include <algorithm>

#include "agent/cgroup_reads.h"
#include "agent/day.h"
#include "agent/discovery.h"
#include "agent/process_reads.h"
#include "agent/snapshots.h"

namespace cpulens {
namespace {

constexpr absl::Duration kSaveDelay = absl::Milliseconds(400);  // The changes of one start share a write.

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
      inventory_(options.inventory, node, readers, clock),
      state_(options.state_dir, node.boot_id) {
  // The histories and the counters go on from where the last agent left them.
  state_.TakeOver();
  RescanAndSample(state_.ReadHistories(), state_.ReadLoad());
  TakeInDay();
  inventory_.namer.SetCluster(options.objects);
  if (options.api) {
    ApiConfig config = *options.api;
    config.node_name = inventory_.namer.node_name();
    api_health_.emplace();
    api_.emplace(config, state_.ReadOwners());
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
  if (api_) api_->ExpectNewsSince(inventory_.namer.FirstUnreportedChange());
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
    NoteLoadSampled(inventory_);
  }
}

void WatchLoop::TakeInDay() {
  RestoreDay(state_.ReadDay(), inventory_, [&](RememberedContainer container) {
    if (!inventory_.ended.Has(container)) inventory_.ended.Add(std::move(container));
  });
}

void WatchLoop::TakeApiState() {
  auto [update, health] = api_->Take();
  api_health_ = std::move(health);
  ++inventory_.context.revisions.snapshot;
  if (!update.owners.empty()) ++inventory_.context.revisions.owners;
  const bool listed = update.listed.has_value();
  inventory_.namer.UpdateCluster(std::move(update));
  if (listed) ::malloc_trim(0);
  CompleteEndedManifests(inventory_);
}

void WatchLoop::SaveIfDue() {
  if (!saver_.is_current() && next_save_ == absl::InfiniteDuration()) next_save_ = clock_.Steady() + kSaveDelay;
  if (clock_.Steady() < next_save_) return;
  const bool was_ok = state_.ok();
  if (!state_.is_writer() && state_.TakeOver()) {
    MergeHistories(state_.ReadHistories(), inventory_.containers);
    TakeInDay();
    saver_.Invalidate();
  }
  saver_.Save(false);
  if (was_ok != state_.ok()) ++inventory_.context.revisions.snapshot;
  // While another agent has the lock, or the files cannot be written, this one tries again.
  const absl::Duration retry = state_.ok() ? kSaveDelay : inventory_.health.scan_interval;
  next_save_ = saver_.is_current() ? absl::InfiniteDuration() : clock_.Steady() + retry;
}

void WatchLoop::Finish() {
  for (auto& [path, container] : inventory_.containers) container.EndStep();
  NoteLoadSampled(inventory_);
  saver_.Save(true);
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

Recording WatchLoop::Record(bool with_past) {
  Recording recording = MakeRecording(inventory_, Health(), with_past);
  if (!recording.coverage) return recording;
  recording.coverage->AddWatched({inventory_.began + inventory_.context.clock_step, inventory_.WallClockNow()});
  AddEnded(inventory_.ended.Unpack(), recording);
  return recording;
}

}  // namespace cpulens
