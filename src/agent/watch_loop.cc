#include "agent/watch_loop.h"

#include <algorithm>

namespace cpulens {
namespace {

// The changes of one start share a write. Where the file is very large, so do several starts.
absl::Duration SaveDelay(const Inventory& inventory) {
  return std::max(absl::Milliseconds(400), std::ssize(inventory.containers()) * absl::Microseconds(800));
}

StoredContainers Restore(StateFile& state) {
  auto stored = state.TakeOver();
  return stored ? *std::move(stored) : state.Read(false);
}

}  // namespace

void WatchLoop::Throttle::Run(const std::function<void()>& work) {
  constexpr int kRestPerWork = 4;
  constexpr absl::Duration kMaxGap = absl::Milliseconds(200);
  const absl::Duration began = clock_.Steady();
  work();
  const absl::Duration ended = clock_.Steady();
  next_ = ended + std::clamp((ended - began) * kRestPerWork, least_gap_, kMaxGap);
}

WatchLoop::WatchLoop(const Options& options, Node& node, Readers& readers, Clock& clock)
    : interval_(options.inventory.interval),
      stop_fd_(options.stop_fd),
      node_(node),
      readers_(readers),
      clock_(clock),
      state_(options.state_dir, node.boot_id),
      inventory_(options.inventory, node, readers, clock, Restore(state_)) {
  Rescan();
  inventory_.SetCluster(options.objects);
  if (options.api) {
    ApiConfig config = *options.api;
    config.node_name = inventory_.node_name();
    api_health_.emplace();
    api_.emplace(config);
  }
  inventory_.ReadProcesses();
  inventory_.TakePodsStale();
  Save();
}

bool WatchLoop::Step(absl::Duration timeout, std::initializer_list<int> wakers) {
  timeout = std::min(
      {timeout, std::min(next_save_, next_scan_) - clock_.Steady(), inventory_.until_next_look(), readers_.timeout()});
  std::vector<int> descriptors = readers_.descriptors();
  descriptors.push_back(stop_fd_);
  descriptors.insert(descriptors.end(), wakers);
  if (api_) descriptors.push_back(api_->fd());
  if (const absl::Duration wait = events_.wait(); wait > absl::ZeroDuration()) {
    timeout = std::min(timeout, wait);
  } else {
    descriptors.push_back(node_.watcher.fd());
  }

  for (const int fd : clock_.WaitForInput(descriptors, timeout)) {
    if (fd == stop_fd_) return false;
    if (fd == node_.watcher.fd()) events_.Run([&] { inventory_.HandleEvents(); });
    if (api_ && fd == api_->fd()) TakeApiNews();
  }
  if (clock_.Steady() >= next_scan_) {
    // Pending events first, so that the changes they stand for count as seen.
    inventory_.HandleEvents();
    Rescan();
  }
  if (inventory_.until_next_look() <= absl::ZeroDuration()) inventory_.LookAtYoung();
  inventory_.ReadProcesses();
  if (inventory_.TakePodsStale()) {
    tidier_.NoteArrival(clock_.Steady());
    if (api_) api_->NoteChange();
  }
  Save();
  news_ = inventory_.TakeSnapshotStale() || news_;
  return true;
}

void WatchLoop::AddOwnHealth(AgentHealth& health) const {
  health.state_file_ok = state_.ok();
  health.api = api_health_;
}

AgentHealth WatchLoop::Health() {
  AgentHealth health = inventory_.Health();
  AddOwnHealth(health);
  return health;
}

std::shared_ptr<const Snapshot> WatchLoop::MakeSnapshot() {
  published_.FreeReturned();
  inventory_.PutPausesAside();  // New reports then fill their places.
  Snapshot snapshot = inventory_.MakeSnapshot();
  AddOwnHealth(snapshot.health);
  snapshot.serial = ++snapshots_;
  return published_.Lend(std::move(snapshot));
}

Recording WatchLoop::Record() {
  Recording recording = inventory_.Record();
  AddOwnHealth(recording.health);
  return recording;
}

void WatchLoop::Finish() {
  if (!state_.is_writer()) return;
  state_.Write(inventory_.StoredState());
  state_.WriteLoad(inventory_.LoadSamples());
}

void WatchLoop::Rescan() {
  const absl::Duration scanned = clock_.Steady();
  next_scan_ = scanned + interval_;
  inventory_.Rescan();
  if (clock_.Steady() >= next_sample_) SampleLoad();
  tidier_.TidyIfDue(scanned);
}

// At every sixth rescan, within these bounds. The counters go on from where the last agent left them.
void WatchLoop::SampleLoad() {
  const bool first = next_sample_ == -absl::InfiniteDuration();
  next_sample_ = clock_.Steady() + std::clamp(5.5 * interval_, absl::Seconds(2), absl::Seconds(55));
  inventory_.SampleLoad(first ? state_.ReadLoad() : StoredLoad());
  if (state_.is_writer()) state_.WriteLoad(inventory_.LoadSamples());
}

void WatchLoop::Save() {
  if (inventory_.TakeStateStale() && next_save_ == absl::InfiniteDuration())
    next_save_ = clock_.Steady() + SaveDelay(inventory_);
  if (clock_.Steady() < next_save_) return;
  const bool was_ok = state_.ok();
  if (const auto stored = state_.is_writer() ? std::nullopt : state_.TakeOver()) inventory_.Merge(*stored);
  if (state_.is_writer()) state_.Write(inventory_.StoredState());
  inventory_.TakeStateStale();
  news_ = news_ || was_ok != state_.ok();
  next_save_ = state_.is_writer() ? absl::InfiniteDuration()
                                  : clock_.Steady() + (state_.ok() ? SaveDelay(inventory_) : interval_);
}

void WatchLoop::TakeApiNews() {
  ApiState news = api_->Take();
  api_health_ = std::move(news.health);
  inventory_.SetCluster(std::move(news.cluster));
}

}  // namespace cpulens
