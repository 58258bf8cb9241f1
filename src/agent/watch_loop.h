#pragma once

#include <memory>
#include <optional>
#include <string>

#include "agent/inventory.h"
#include "agent/saver.h"
#include "host/clock.h"
#include "kube/client.h"
#include "model/recording.h"

namespace cpulens {

// Keeps a node's containers current, saves their history, and makes snapshots of them when asked. For one thread.
class WatchLoop {
 public:
  struct Options {
    Inventory::Options inventory;
    std::string state_dir;
    std::optional<ApiConfig> api;      // Its node name is still to be filled in.
    std::shared_ptr<Cluster> objects;  // In place of the API.
    int stop_fd = -1;                  // Becomes readable when the loop is to stop.
  };

  // Makes the first rescan. `node`, `readers` and `clock` must outlive the loop.
  WatchLoop(const Options& options, Node& node, Readers& readers, Clock& clock);

  // Waits for work and does it. The wait also ends after `timeout`, and while one of `wakers` is readable. False once
  // the loop is to stop.
  bool Step(absl::Duration timeout, std::initializer_list<int> wakers = {});

  // The processes of every container that was there at the start have been read.
  bool ready() const { return inventory_.health.ready; }

  // Grows whenever anything changes that a snapshot shows. It is never 0.
  Revision revision() const { return inventory_.context.revisions.snapshot; }

  AgentHealth Health() const;
  std::shared_ptr<const Snapshot> MakeSnapshot();
  Recording Record(bool with_past);

  // Saves the history and the load a last time.
  void Finish();

 private:
  void HandleEventsAtBoundedRate();
  void RescanAndSample(const StoredContainers& restored = {}, const StoredLoad& earlier_load = {});
  void TakeInDay();
  void TakeApiState();
  void SaveIfDue();

  const int stop_fd_;
  Clock& clock_;
  Inventory inventory_;
  StateDir state_;
  Saver saver_{inventory_, state_};
  std::optional<ApiClient> api_;
  std::optional<ApiHealth> api_health_;
  uint64_t snapshots_ = 0;

  // By the steady clock.
  absl::Duration next_events_;
  absl::Duration next_save_;  // Infinite while all is saved.

  Revision pods_seen_ = 0;
};

}  // namespace cpulens
