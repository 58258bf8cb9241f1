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

// Keeps a node's containers current, and publishes snapshots of them and their history. For one thread.
class WatchLoop {
 public:
  struct Options {
    Inventory::Options inventory;
    std::string state_dir;
    std::optional<ApiConfig> api;            // Its node name is still to be filled in.
    std::shared_ptr<const Cluster> objects;  // In place of the API.
    int stop_fd = -1;                        // Becomes readable when the loop is to stop.
    int wake_fd = -1;                        // While it is readable, a step does not wait.
  };
  using Publisher = std::function<void(std::shared_ptr<const Snapshot>)>;

  // Makes the first rescan. `node`, `readers` and `clock` must outlive the loop.
  WatchLoop(const Options& options, Node& node, Readers& readers, Clock& clock, Publisher publisher);

  // Does what is due, and then waits for more, but no longer than `patience`. False once it is to stop.
  bool Step(absl::Duration patience);

  // Every container that was there at the start has been probed, and is in a published snapshot.
  bool ready() const { return ready_; }

  Recording Record();

  // Saves the history a last time.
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

  // These two return how long until they have more to do.
  absl::Duration Save();
  absl::Duration Publish();

  const absl::Duration interval_;
  const int stop_fd_;
  const int wake_fd_;
  Node& node_;
  Readers& readers_;
  Clock& clock_;
  const Publisher publisher_;
  StateFile state_;
  Inventory inventory_;
  std::optional<ApiClient> api_;
  std::optional<ApiHealth> api_health_;
  Lender<Snapshot> published_;
  Throttle events_{clock_, absl::Milliseconds(1)};
  Throttle publishing_{clock_, absl::Milliseconds(5)};
  absl::Duration next_scan_;
  absl::Duration next_save_;
  absl::Duration next_sample_;
  bool unsaved_ = true;
  bool unpublished_ = true;
  bool untrimmed_ = true;
  bool ready_ = false;
};

}  // namespace cpulens
