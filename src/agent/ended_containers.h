#pragma once

#include <absl/functional/function_ref.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agent/stored.h"
#include "model/recording.h"

namespace cpulens {

inline constexpr size_t kMaxEndedBytes = 1 << 20;

// The containers that have ended in the last day: the latest kEndedPerWorkload of each workload and container name.
// Beyond kMaxEndedBytes, the oldest goes from the largest group of those that are named alike. So a stream of jobs
// pushes out only its own. All times are the wall clock's.
class EndedContainers {
 public:
  struct Entry {
    uint64_t key = 0;    // Of its line.
    std::string packed;  // Its DayLine.
    absl::Time ended;
    size_t cgroup = 0;           // A hash of its path and inode.
    size_t workload = 0;         // A hash of its namespace, workload and name.
    std::vector<size_t> groups;  // Hashes of those that it belongs to, from the widest.

    size_t bytes() const;
  };

  // It replaces one of the same cgroup. `pod_uid` is given if the API may tell more of it. REQUIRES: it has ended.
  void Add(RememberedContainer container, std::string pod_uid = "");
  bool Has(const RememberedContainer& container) const;
  void Expire(absl::Time now);

  using Resolver = absl::FunctionRef<Manifest(const std::string& pod_uid, const std::string& container)>;
  bool CompleteManifests(Resolver resolve);  // Says whether any has changed.

  std::vector<Recording::Container> Unpack() const;
  const std::vector<Entry>& entries() const { return entries_; }  // In the order of their keys.
  std::optional<absl::Time> dropped_until() const { return dropped_until_; }

 private:
  // A short job can end before the API has told of its pod or its owner.
  struct Awaited {
    absl::Time ended;
    std::string pod_uid;
    std::string container;
    int completeness = 0;  // Of the manifest that it has.
  };

  using Place = std::vector<Entry>::const_iterator;
  void Drop(const std::vector<Place>& candidates);  // The oldest of them.
  void Erase(Place place);
  std::vector<Place> LargestGroup() const;
  size_t Bytes() const;

  std::vector<Entry> entries_;
  std::map<uint64_t, Awaited> awaited_;    // By their entries' keys.
  uint64_t last_key_ = uint64_t{1} << 48;  // Above the keys of running containers.
  std::optional<absl::Time> dropped_until_;
};

}  // namespace cpulens
