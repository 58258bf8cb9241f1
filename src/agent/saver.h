#pragma once

#include <map>
#include <string>

#include "agent/inventory.h"
#include "agent/state_dir.h"

namespace cpulens {

// Writes to the state directory what has changed in an inventory. What a failed write was to save goes with the next.
class Saver {
 public:
  // Both must outlive it.
  Saver(const Inventory& inventory, StateDir& state) : inventory_(inventory), state_(state) {}

  bool is_current() const;
  void Invalidate() { saved_ = {}; }

  // It does nothing unless the state directory is this agent's to write. `last`: the agent is about to stop.
  void Save(bool last);

 private:
  struct SavedRevisions {
    Revision history = 0;
    Revision day = 0;
    Revision load = 0;
    Revision owners = 0;
  };
  // What the files have of a container.
  struct SavedHistory {
    std::string path;
    Revision revision = 0;
    uint64_t moments = 0;
  };
  struct SavedDay {
    Revision facts = 0;
    absl::Time facts_time = absl::InfinitePast();
    absl::Time steps_until = absl::InfinitePast();
  };

  bool SaveHistories();
  bool SaveDay(bool last, bool sampled);
  SavedDay AddRunning(const WatchedContainer& container, SavedDay saved, bool last, JournalWriter& writer) const;
  bool SaveLoad();
  void SaveOwners(bool last);

  const Inventory& inventory_;
  StateDir& state_;
  SavedRevisions saved_;
  std::map<uint64_t, SavedHistory> histories_;  // By key, as is the next.
  std::map<uint64_t, SavedDay> day_;            // Of those that run.
  std::vector<uint64_t> ended_;                 // Their keys, in order.
  absl::Time owners_time_ = absl::InfinitePast();
};

}  // namespace cpulens
