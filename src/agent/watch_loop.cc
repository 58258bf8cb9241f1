#include "agent/watch_loop.h"

#include <algorithm>

namespace cpulens {
namespace {

constexpr absl::Duration kSaveGap = absl::Milliseconds(400);

StoredContainers Restore(StateFile& state) {
  auto stored = state.TakeOver();
  return stored ? *std::move(stored) : state.Read(false);
}

}  // namespace

void WatchLoop::Throttle::Run(const std::function<void()>& work) {
  constexpr int kRestPerWork = 4;
  constexpr absl::Duration kMostGap = absl::Milliseconds(200);
  const absl::Duration began = clock_.Steady();
  work();
  const absl::Duration ended = clock_.Steady();
  next_ = ended + std::clamp((ended - began) * kRestPerWork, least_gap_, kMostGap);
}

WatchLoop::WatchLoop(const Options& options, Node& node, Readers& readers, Clock& clock, Publisher publisher)
    : interval_(options.inventory.interval),
      stop_fd_(options.stop_fd),
      wake_fd_(options.wake_fd),
      node_(node),
      readers_(readers),
      clock_(clock),
      publisher_(std::move(publisher)),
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
  inventory_.TakePodsStale();
}

bool WatchLoop::Step(absl::Duration patience) {
  inventory_.Probe();
  if (inventory_.TakePodsStale() && api_) api_->NoteChange();
  patience = std::min(
      {patience, Save(), Publish(), next_scan_ - clock_.Steady(), inventory_.until_next_look(), readers_.patience()});
  std::vector<int> descriptors = readers_.descriptors();
  descriptors.insert(descriptors.end(), {stop_fd_, wake_fd_});
  if (api_) descriptors.push_back(api_->fd());
  if (const absl::Duration wait = events_.wait(); wait > absl::ZeroDuration()) {
    patience = std::min(patience, wait);
  } else {
    descriptors.push_back(node_.watcher.fd());
  }

  for (const int fd : clock_.WaitForInput(descriptors, patience)) {
    if (fd == stop_fd_) return false;
    if (fd == node_.watcher.fd()) events_.Run([&] { inventory_.HandleEvents(); });
    if (api_ && fd == api_->fd()) TakeApiNews();
  }
  if (clock_.Steady() >= next_scan_) Rescan();
  if (inventory_.until_next_look() <= absl::ZeroDuration()) inventory_.LookAtYoung();
  return true;
}

void WatchLoop::AddOwnHealth(AgentHealth& health) const {
  health.state_file_ok = state_.ok();
  health.api = api_health_;
}

Recording WatchLoop::Record() {
  Recording recording = inventory_.Record();
  AddOwnHealth(recording.health);
  untrimmed_ = true;
  return recording;
}

void WatchLoop::Finish() {
  if (state_.is_writer()) state_.Write(inventory_.StoredState());
}

void WatchLoop::Rescan() {
  next_scan_ = clock_.Steady() + interval_;
  // Pending events first, so that the changes they stand for count as seen.
  if (ready_) inventory_.HandleEvents();
  inventory_.Rescan();
  if (clock_.Steady() >= next_sample_) SampleLoad();
  if (std::exchange(untrimmed_, false)) ReturnFreedMemory();
}

// At every sixth rescan, within these bounds.
void WatchLoop::SampleLoad() {
  next_sample_ = clock_.Steady() + std::clamp(5.5 * interval_, absl::Seconds(2), absl::Seconds(55));
  inventory_.SampleLoad();
  if (state_.is_writer()) state_.WriteLoad(inventory_.LoadSamples());
  untrimmed_ = true;
}

absl::Duration WatchLoop::Save() {
  unsaved_ = inventory_.TakeStateStale() || unsaved_ || !state_.is_writer();
  if (!unsaved_) return absl::InfiniteDuration();
  if (clock_.Steady() < next_save_) return next_save_ - clock_.Steady();
  const bool was_ok = state_.ok();
  if (const auto stored = state_.is_writer() ? std::nullopt : state_.TakeOver()) inventory_.Merge(*stored);
  if (state_.is_writer()) state_.Write(inventory_.StoredState());
  unsaved_ = !state_.is_writer();
  untrimmed_ = true;
  unpublished_ = unpublished_ || was_ok != state_.ok();
  next_save_ = clock_.Steady() + (state_.ok() ? kSaveGap : interval_);
  return unsaved_ ? next_save_ - clock_.Steady() : absl::InfiniteDuration();
}

absl::Duration WatchLoop::Publish() {
  unpublished_ = inventory_.TakeSnapshotStale() || unpublished_ || (!ready_ && !inventory_.probing());
  if (!unpublished_) return absl::InfiniteDuration();
  if (const absl::Duration wait = publishing_.wait(); wait > absl::ZeroDuration()) return wait;
  publishing_.Run([&] {
    Snapshot snapshot = inventory_.MakeSnapshot();
    AddOwnHealth(snapshot.health);
    ready_ = snapshot.health.ready;
    publisher_(published_.Lend(std::move(snapshot)));
    published_.FreeReturned();
  });
  unpublished_ = false;
  return absl::InfiniteDuration();
}

void WatchLoop::TakeApiNews() {
  ApiState news = api_->Take();
  api_health_ = std::move(news.health);
  inventory_.SetCluster(std::move(news.cluster));
  untrimmed_ = true;
}

}  // namespace cpulens
