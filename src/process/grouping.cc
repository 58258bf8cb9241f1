#include "process/grouping.h"

#include <absl/algorithm/container.h>

namespace cpulens {
namespace {

bool IsForkOf(const ProcessRecord& child, const ProcessRecord& parent) {
  return child.stat.forked_without_exec && child.stat.image == parent.stat.image;
}

bool Contradict(const Observation& a, const Observation& b) {
  return (a.cpus && b.cpus && a.cpus != b.cpus) ||
         (a.cpus_at_start && b.cpus_at_start && a.cpus_at_start != b.cpus_at_start);
}

bool CountsAlike(const DetectedRuntime& detected, const Detected& found, const ProcessRecord& record,
                 bool is_its_child) {
  const Runtime& runtime = found.runtime;
  if (detected.runtime.name != runtime.name || detected.group != record.group) return false;
  if (KindOf(runtime).processes.count_apart || Contradict(detected.observed, found.observed)) return false;
  // A worker that retitled itself has lost the environment that it inherited.
  if (is_its_child && runtime.overrides_unknown && detected.runtime.version == runtime.version) return true;
  // Inputs can differ where they make no difference.
  Runtime alike = runtime;
  alike.inputs = detected.runtime.inputs;
  return detected.runtime == alike && detected.view == record.view;
}

class Grouper {
 public:
  Grouper(const ProcessRecords& records, Grouping& grouping)
      : records_(records), detected_runtimes_(grouping.detected_runtimes), member_of_(grouping.member_of) {}

  // REQUIRES: a process is added after its parent.
  void Add(int pid) {
    const ProcessRecord& record = records_.at(pid);
    const auto parent = records_.find(record.stat.parent);
    const bool fork = parent != records_.end() && IsForkOf(record, parent->second);
    const auto parents = member_of_.find(record.stat.parent);
    const std::vector<size_t> inherited = parents == member_of_.end() ? std::vector<size_t>() : parents->second;
    if (fork) {
      for (const size_t index : inherited) Join(index, pid);
    }
    for (const Detected& found : record.runtimes.found) {
      const auto named = [&](size_t index) { return detected_runtimes_[index].runtime.name == found.runtime.name; };
      if (fork && absl::c_any_of(inherited, named)) continue;
      const auto is_parents = [&](size_t index) { return absl::c_count(inherited, index) > 0; };
      size_t index = 0;
      while (index < detected_runtimes_.size() &&
             !CountsAlike(detected_runtimes_[index], found, record, is_parents(index)))
        ++index;
      // One past the limit is kept, so that the caller can tell.
      if (index > kMaxRuntimes) continue;
      if (index == detected_runtimes_.size()) {
        detected_runtimes_.push_back({.runtime = found.runtime,
                                      .process = record.Id(pid),
                                      .group = record.group,
                                      .view = record.view,
                                      .start = found.start,
                                      .processes = 0});
      } else if (detected_runtimes_[index].peers.size() < kMaxPeers) {
        detected_runtimes_[index].peers.push_back(record.Id(pid));
      }
      Join(index, pid);
    }
  }

 private:
  void Join(size_t index, int pid) {
    DetectedRuntime& detected = detected_runtimes_[index];
    member_of_[pid].push_back(index);
    ++detected.processes;
    // A master may show nothing, and its newest worker has the present configuration.
    for (const Detected& found : records_.at(pid).runtimes.found) {
      if (found.runtime.name == detected.runtime.name && found.observed != Observation()) {
        detected.observed = found.observed;
      }
    }
  }

  const ProcessRecords& records_;
  std::vector<DetectedRuntime>& detected_runtimes_;
  std::map<int, std::vector<size_t>>& member_of_;
};

}  // namespace

std::vector<Pool::Owner> Grouping::OwnersOf(int pid) const {
  std::vector<Pool::Owner> owners;
  if (const auto found = member_of.find(pid); found != member_of.end()) {
    for (const size_t index : found->second)
      owners.push_back({detected_runtimes[index].runtime.name, detected_runtimes[index].process.pid});
  }
  return owners;
}

Grouping GroupRuntimes(const ProcessRecords& records, const std::function<bool(int pid)>& skip) {
  std::vector<std::pair<uint64_t, int>> by_age;
  for (const auto& [pid, record] : records) by_age.emplace_back(record.stat.start_ticks, pid);
  absl::c_sort(by_age);
  Grouping grouping;
  Grouper grouper(records, grouping);
  for (const auto& [ticks, pid] : by_age) {
    const ProcessRecord& record = records.at(pid);
    // Finding out costs a read, so a process that has neither a runtime nor threads stays in.
    if ((!record.runtimes.found.empty() || record.stat.threads > 1) && skip(pid)) {
      grouping.skipped.insert(pid);
    } else {
      grouper.Add(pid);
    }
  }
  return grouping;
}

}  // namespace cpulens
