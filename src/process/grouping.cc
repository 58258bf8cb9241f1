#include "process/grouping.h"

#include <algorithm>

namespace cpulens {
namespace {

bool HasThreadLibrary(const ProcessRecord& record) {
  const auto& found = record.runtimes.found;
  return std::any_of(found.begin(), found.end(),
                     [](const auto& one) { return KindOf(one.runtime).sizing == Sizing::kLibrary; });
}

bool SizesOwnPools(const Sighting& sighting) { return KindOf(sighting.runtime).sizing == Sizing::kOwnPools; }

bool IsForkOf(const ProcessRecord& child, const ProcessRecord& parent) {
  return child.stat.forked_without_exec && child.stat.image == parent.stat.image;
}

bool CountsAlike(const Sighting& sighting, const Runtime& runtime, const ProcessRecord& record, bool is_its_child) {
  if (sighting.runtime.name != runtime.name || sighting.group != record.group) return false;
  if (KindOf(runtime).processes.count_apart) return false;
  // A worker that retitled itself has lost the environment that it inherited.
  if (is_its_child && runtime.overrides_unknown && sighting.runtime.version == runtime.version) return true;
  return sighting.runtime == runtime && sighting.view == record.view;
}

class Grouper {
 public:
  explicit Grouper(const ProcessRecords& records) : records_(records) {}

  // REQUIRES: a process is added after its parent.
  void Add(int pid) {
    const ProcessRecord& record = records_.at(pid);
    const auto parent = records_.find(record.stat.parent);
    const bool fork = parent != records_.end() && IsForkOf(record, parent->second);
    const auto parents = member_of_.find(record.stat.parent);
    const std::vector<size_t> inherited = parents == member_of_.end() ? std::vector<size_t>() : parents->second;
    if (fork) {
      for (const size_t index : inherited) Join(index, pid, true);
    }
    for (const Detections::Found& found : record.runtimes.found) {
      const Runtime& runtime = found.runtime;
      const auto named = [&](size_t index) { return sightings_[index].runtime.name == runtime.name; };
      if (fork && std::any_of(inherited.begin(), inherited.end(), named)) continue;
      const auto is_parents = [&](size_t index) { return std::count(inherited.begin(), inherited.end(), index) > 0; };
      size_t index = 0;
      while (index < sightings_.size() && !CountsAlike(sightings_[index], runtime, record, is_parents(index))) ++index;
      // One past the limit is kept, so that the caller can tell.
      if (index > kMostRuntimes) continue;
      if (index == sightings_.size()) sightings_.push_back(Lead(pid, found));
      Join(index, pid, is_parents(index));
    }
  }

  std::vector<Sighting> Finish() && {
    // The processes that another runtime runs have many threads and workers, none of them sized by their own count.
    const bool run_by_another = std::any_of(sightings_.begin(), sightings_.end(), [](const Sighting& sighting) {
      return KindOf(sighting.runtime).processes.run_others;
    });
    for (Sighting& sighting : sightings_) {
      if (run_by_another || SizesOwnPools(sighting)) sighting.workers = sighting.threads = 0;
    }
    // Those that size their own pools matter most.
    std::stable_partition(sightings_.begin(), sightings_.end(), SizesOwnPools);
    return std::move(sightings_);
  }

 private:
  Sighting Lead(int pid, const Detections::Found& found) const {
    const ProcessRecord& record = records_.at(pid);
    Sighting sighting;
    sighting.runtime = found.runtime;
    sighting.process = {pid, record.stat.start_ticks, record.program_inode};
    sighting.group = record.group;
    sighting.view = record.view;
    sighting.started_unix_ms = found.started_unix_ms;
    sighting.processes = 0;
    return sighting;
  }

  void Join(size_t index, int pid, bool as_worker) {
    const ProcessRecord& record = records_.at(pid);
    Sighting& sighting = sightings_[index];
    const bool library = KindOf(sighting.runtime).sizing == Sizing::kLibrary;
    member_of_[pid].push_back(index);
    ++sighting.processes;
    if (as_worker && !library) sighting.workers = std::max(sighting.workers, ++children_[{record.stat.parent, index}]);
    // Where a maths library is loaded, the threads are most likely its own.
    if (library || !HasThreadLibrary(record)) {
      sighting.threads = std::max(sighting.threads, record.stat.threads);
    }
  }

  const ProcessRecords& records_;
  std::vector<Sighting> sightings_;
  std::map<int, std::vector<size_t>> member_of_;
  std::map<std::pair<int, size_t>, int> children_;
};

}  // namespace

std::vector<Sighting> GroupSightings(const ProcessRecords& records, const std::function<bool(int pid)>& skip) {
  std::vector<std::pair<uint64_t, int>> by_age;
  for (const auto& [pid, record] : records) by_age.emplace_back(record.stat.start_ticks, pid);
  std::sort(by_age.begin(), by_age.end());
  Grouper grouper(records);
  for (const auto& [ticks, pid] : by_age) {
    if (records.at(pid).runtimes.found.empty() || !skip(pid)) grouper.Add(pid);
  }
  return std::move(grouper).Finish();
}

}  // namespace cpulens
