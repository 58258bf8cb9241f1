#pragma once

#include <memory>
#include <string>
#include <vector>

#include "model/history.h"

namespace cpulens {

// A container's first moment and its latest ones, up to kMaxMoments. The static CPU manager fills the timelines of all
// containers with changes of the cpuset, so a moment holds the other limits only where they change.
class Timeline {
 public:
  explicit Timeline(const std::vector<Moment>& moments = {}, uint64_t dropped = 0);

  void Add(const Moment& moment);
  std::vector<Moment> Moments() const;

  bool empty() const { return entries_.empty(); }
  const Moment& last() const { return last_; }  // REQUIRES: it is not empty.
  uint64_t dropped() const { return dropped_; }

  // When the container's quota got its present value. The infinite future if it is empty.
  absl::Time quota_since() const { return quota_since_; }

 private:
  struct Entry {
    absl::Time time;
    uint16_t cpuset_cpus = 0;
    bool seen_live = false;
    std::unique_ptr<Limits> others;  // Null if they are those of the entry before.
  };

  void DropSecond();

  std::vector<Entry> entries_;
  std::string cpusets_;  // A line for each entry.
  Moment last_;
  uint64_t dropped_;
  absl::Time quota_since_ = absl::InfiniteFuture();
};

}  // namespace cpulens
