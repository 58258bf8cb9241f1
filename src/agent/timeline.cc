#include "agent/timeline.h"

namespace cpulens {

Timeline::Timeline(const std::vector<Moment>& moments, uint64_t dropped) : dropped_(dropped) {
  for (const Moment& moment : moments) Add(moment);
}

void Timeline::Add(const Moment& moment) {
  const Limits& limits = moment.limits;
  if (empty() || limits.ContainerQuota() != last_.limits.ContainerQuota()) quota_since_ = moment.time;
  if (entries_.size() == kMaxMoments) DropSecond();
  last_.limits.cpuset = limits.cpuset;
  last_.limits.cpuset_cpus = limits.cpuset_cpus;
  entries_.push_back({moment.time, static_cast<uint16_t>(limits.cpuset_cpus), moment.seen_live,
                      empty() || limits != last_.limits ? std::make_unique<Limits>(limits) : nullptr});
  absl::StrAppend(&cpusets_, limits.cpuset, "\n");
  last_ = moment;
}

void Timeline::DropSecond() {
  if (!entries_[2].others) entries_[2].others = std::move(entries_[1].others);
  entries_.erase(entries_.begin() + 1);
  const size_t first_end = cpusets_.find('\n');
  cpusets_.erase(first_end, cpusets_.find('\n', first_end + 1) - first_end);
  ++dropped_;
}

std::vector<Moment> Timeline::Moments() const {
  std::vector<Moment> moments;
  moments.reserve(entries_.size());
  string_view cpusets = cpusets_;
  for (const Entry& entry : entries_) {
    moments.push_back({entry.time, entry.others ? *entry.others : moments.back().limits, entry.seen_live});
    moments.back().limits.cpuset = std::string(TakeUntil(cpusets, '\n'));
    moments.back().limits.cpuset_cpus = entry.cpuset_cpus;
  }
  return moments;
}

}  // namespace cpulens
