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
  // A short job can end before the API has told of its pod or its owner.
  struct Awaited {
    std::string pod_uid;
    std::string container;
    int completeness = 0;  // Of the manifest that it has.
  };

  struct Entry {
    std::string packed;  // Its DayLine.
    absl::Time ended;
    size_t cgroup = 0;    // A hash of its path and inode.
    size_t workload = 0;  // A hash of its namespace, workload and name.
    std::string groups;   // That it belongs to, from the widest, with a newline after each.
    std::optional<Awaited> awaited;

    size_t bytes() const;
  };

  // It replaces one of the same cgroup. `pod_uid` is given if the API may tell more of it. REQUIRES: it has ended.
  void Add(RememberedContainer container, std::string pod_uid = "");
  bool Has(const RememberedContainer& container) const;
  void Expire(absl::Time now);

  using Resolver = absl::FunctionRef<Manifest(const std::string& pod_uid, const std::string& container)>;
  bool CompleteManifests(Resolver resolve);  // Says whether any has changed.

  std::vector<Recording::Container> Unpack() const;
  const std::map<uint64_t, Entry>& entries() const { return entries_; }  // By their lines' keys.
  std::optional<absl::Time> dropped_until() const { return dropped_until_; }

 private:
  using Place = std::map<uint64_t, Entry>::const_iterator;
  void Drop(const std::vector<Place>& candidates);  // The oldest of them.
  std::vector<Place> LargestGroup() const;
  size_t Bytes() const;

  std::map<uint64_t, Entry> entries_;
  uint64_t last_key_ = uint64_t{1} << 48;  // Above the keys of running containers.
  std::optional<absl::Time> dropped_until_;
};

}  // namespace cpulens
