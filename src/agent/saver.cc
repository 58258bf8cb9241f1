#include "agent/saver.h"

#include <algorithm>

#include "agent/day.h"

namespace cpulens {
namespace {

// The static CPU manager fills every timeline with moves of the cpuset, which the other journal has.
ContainerFacts WithoutCpusetMoves(ContainerFacts facts) {
  std::vector<Moment>& timeline = facts.history.timeline;
  if (timeline.size() < 3) return facts;
  const auto last = timeline.end() - 1;
  const auto end = std::unique(timeline.begin(), last, [](const Moment& a, const Moment& b) {
    return a.limits.quotas == b.limits.quotas && a.limits.share == b.limits.share;
  });
  facts.history.moments_dropped += last - end;
  timeline.erase(end, last);
  return facts;
}

}  // namespace

bool Saver::is_current() const {
  const NodeRevisions& now = inventory_.context.revisions;
  return saved_.history == now.history && saved_.day == now.day && saved_.load == now.load;
}

void Saver::Save(bool last) {
  const NodeRevisions& now = inventory_.context.revisions;
  if (state_.is_writer() && saved_.history != now.history && SaveHistories()) saved_.history = now.history;
  // Until the first pass is done, the last agent's file knows the containers better.
  if (state_.is_writer() && saved_.day != now.day && inventory_.health.ready && SaveDay(last, saved_.load != now.load))
    saved_.day = now.day;
  if (state_.is_writer() && saved_.owners != now.owners) SaveOwners(last);
  // A sample comes after the steps that end at it, so that a crash between the two leaves no gap.
  if (state_.is_writer() && saved_.load != now.load && SaveLoad()) saved_.load = now.load;
}

bool Saver::SaveHistories() {
  std::map<uint64_t, SavedHistory> changed;
  std::vector<uint64_t> gone;
  const bool saved = state_.SaveHistories(inventory_.WallClockBooted(), [&](bool whole, JournalWriter& writer) {
    changed.clear();
    gone.clear();
    for (const auto& [key, history] : histories_) {
      const WatchedContainer* container = inventory_.containers.Find(key);
      if (container != nullptr && container->is_stored()) continue;
      gone.push_back(key);
      if (!whole) writer.Add([&path = history.path](JsonOut out) { EncodeRemoval(path, out); });
    }
    for (const auto& [path, container] : inventory_.containers) {
      const auto known = whole ? histories_.end() : histories_.find(container.key());
      const bool is_known = known != histories_.end();
      if (!container.is_stored() || (is_known && known->second.revision == container.history_revision())) continue;
      const StoredContainer stored{container.cgroup().inode, container.WallClockHistory()};
      const SavedHistory& now = changed[container.key()] = {
          path, container.history_revision(), stored.history.timeline.size() + stored.history.moments_dropped};
      writer.Add(
          [&](JsonOut out) { EncodeStoredContainer(now.path, stored, is_known ? known->second.moments : 0, out); });
    }
  });
  if (!saved) return false;
  for (const uint64_t key : gone) histories_.erase(key);
  for (auto& [key, history] : changed) histories_[key] = std::move(history);
  return true;
}

// Its facts are needed only if it ends while no agent runs, and a number of threads can change all the time.
Saver::SavedDay Saver::AddRunning(const WatchedContainer& container, SavedDay saved, bool last,
                                  JournalWriter& writer) const {
  constexpr absl::Duration kLongestWait = absl::Hours(1);
  const absl::Time now = inventory_.Now();
  // At first its name, its runtime and its owner come one by one.
  const absl::Duration wait = std::min({container.Age(now) / 2, (now - inventory_.began) / 2, kLongestWait});
  DayLine line{.key = container.key()};
  if (saved.facts != container.facts_revision() && (last || now - saved.facts_time >= wait)) {
    line.inode = container.cgroup().inode;
    line.container = {WithoutCpusetMoves(container.Facts()),
                      container.counters(),
                      container.LoadSoFar(),
                      {},
                      {container.StartTime()}};
    saved.facts = container.facts_revision();
    saved.facts_time = now;
  }
  if (const LoadHistory steps = container.load_history().Since(saved.steps_until); !steps.empty()) {
    line.steps = steps.Shifted(inventory_.context.clock_step);
    saved.steps_until = steps.interval().to;
  }
  if (line.container || !line.steps.empty()) writer.Add([&](JsonOut out) { EncodeDayLine(line, out); });
  return saved;
}

bool Saver::SaveDay(bool last, bool sampled) {
  std::map<uint64_t, SavedDay> changed;
  std::vector<uint64_t> gone;
  const auto& ended = inventory_.ended.entries();
  std::vector<uint64_t> ended_keys(ended.size());
  std::ranges::transform(ended, ended_keys.begin(), &EndedContainers::Entry::key);
  const bool saved = state_.SaveDay(inventory_.WallClockBooted(), [&](bool whole, JournalWriter& writer) {
    const auto add = [&](const DayLine& line) { writer.Add([&](JsonOut out) { EncodeDayLine(line, out); }); };
    changed.clear();
    gone.clear();
    for (const auto& [key, unused] : day_) {
      const WatchedContainer* container = inventory_.containers.Find(key);
      if (container == nullptr || !container->runs_a_workload()) gone.push_back(key);
    }
    std::ranges::set_difference(ended_, ended_keys, std::back_inserter(gone));
    add({.coverage = CoverageOf(inventory_)});
    for (const EndedContainers::Entry& entry : ended) {
      if (whole || ended_.empty() || entry.key > ended_.back()) writer.AddPacked(entry.packed);
    }
    // Steps end only at a sample.
    for (const auto& [path, container] : inventory_.containers) {
      if (!whole && !sampled) break;
      const auto known = whole ? day_.end() : day_.find(container.key());
      if (container.runs_a_workload())
        changed[container.key()] =
            AddRunning(container, known == day_.end() ? SavedDay() : known->second, last, writer);
    }
    for (const uint64_t key : gone) {
      if (!whole) add({.key = key, .gone = true});
    }
  });
  if (!saved) return false;
  for (const uint64_t key : gone) day_.erase(key);
  for (const auto& [key, day] : changed) day_[key] = day;
  ended_ = std::move(ended_keys);
  return true;
}

// Those that a crash loses are soon read again.
void Saver::SaveOwners(bool last) {
  const absl::Time now = inventory_.Now();
  if (!last && now - owners_time_ < std::min((now - inventory_.began) / 2, absl::Minutes(10))) return;
  owners_time_ = now;
  if (state_.SaveOwners(inventory_.namer.owners())) saved_.owners = inventory_.context.revisions.owners;
}

bool Saver::SaveLoad() {
  StoredLoad load;
  for (const auto& [path, container] : inventory_.containers) {
    if (container.meter().reading() && !container.evidence().is_pause())
      load[{path, container.cgroup().inode}] = container.meter().Stored();
  }
  return state_.SaveLoad(load);
}

}  // namespace cpulens
