#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "agent/inventory.h"
#include "agent/state_file.h"
#include "host/allocator.h"
#include "host/clock.h"
#include "kube/client.h"

namespace cpulens {

// Keeps a node's containers current, saves their history, and makes snapshots of them when asked. For one thread.
class WatchLoop {
 public:
  struct Options {
    Inventory::Options inventory;
    std::string state_dir;
    std::optional<ApiConfig> api;            // Its node name is still to be filled in.
    std::shared_ptr<const Cluster> objects;  // In place of the API.
    int stop_fd = -1;                        // Becomes readable when the loop is to stop.
  };

  // Makes the first rescan. `node`, `readers` and `clock` must outlive the loop.
  WatchLoop(const Options& options, Node& node, Readers& readers, Clock& clock);

  // Waits for work and does it. The wait also ends after `timeout`, and while one of `wakers` is readable. False once
  // the loop is to stop.
  bool Step(absl::Duration timeout, std::initializer_list<int> wakers = {});

  // Every container that was there at the start has been probed.
  bool ready() const { return inventory_.ready(); }

  // True once after anything that a snapshot shows has changed.
  bool TakeNews() { return std::exchange(news_, false); }

  AgentHealth Health();
  std::shared_ptr<const Snapshot> MakeSnapshot();
  Recording Record();

  // Saves the history and the load a last time.
  void Finish();

 private:
  // Lets a piece of work that a flood of events could call for take a bounded share of the time.
  class Throttle {
   public:
    Throttle(const Clock& clock, absl::Duration least_gap) : clock_(clock), least_gap_(least_gap) {}
    absl::Duration wait() const { return next_ - clock_.Steady(); }
    void Run(const std::function<void()>& work);

   private:
    const Clock& clock_;
    const absl::Duration least_gap_;
    absl::Duration next_;
  };

  void Rescan();
  void SampleLoad();
  void TakeApiNews();
  void AddOwnHealth(AgentHealth& health) const;
  void Save();

  const absl::Duration interval_;
  const int stop_fd_;
  Node& node_;
  Readers& readers_;
  Clock& clock_;
  StateFile state_;
  Inventory inventory_;
  std::optional<ApiClient> api_;
  std::optional<ApiHealth> api_health_;
  Lender<Snapshot> published_;
  Tidier tidier_;
  uint64_t snapshots_ = 0;
  Throttle events_{clock_, absl::Milliseconds(1)};
  absl::Duration next_scan_;
  absl::Duration next_save_;  // Infinite while all is saved.
  absl::Duration next_sample_ = -absl::InfiniteDuration();
  bool news_ = true;
};

}  // namespace cpulens
