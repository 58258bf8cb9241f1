#pragma once

#include <absl/time/time.h>

#include <map>
#include <set>
#include <vector>

namespace cpulens {

// The next look at each container that has one ahead, by key.
class LookAgenda {
 public:
  // The infinite future stands for none.
  void Set(uint64_t key, absl::Time time) {
    if (const auto planned = times_.extract(key)) order_.erase({planned.mapped(), key});
    if (time == absl::InfiniteFuture()) return;
    times_.emplace(key, time);
    order_.emplace(time, key);
  }

  bool Has(uint64_t key) const { return times_.contains(key); }
  absl::Time next() const { return order_.empty() ? absl::InfiniteFuture() : order_.begin()->first; }

  std::vector<uint64_t> DueAt(absl::Time now) const {
    std::vector<uint64_t> keys;
    for (auto look = order_.begin(); look != order_.end() && look->first <= now; ++look) keys.push_back(look->second);
    return keys;
  }

 private:
  std::map<uint64_t, absl::Time> times_;
  std::set<std::pair<absl::Time, uint64_t>> order_;
};

}  // namespace cpulens
