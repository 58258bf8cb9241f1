#include "process/pools.h"

#include <absl/algorithm/container.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "runtimes/configuring.h"

namespace cpulens {
namespace {

constexpr int kSmallestJudged = 3;  // No smaller count is in excess of any limit.

// A pool, and where its members are.
struct FoundPool {
  Pool pool;
  std::vector<int> members;
};

bool IsSamePool(const Pool& a, const Pool& b) {
  return std::tie(a.name, a.kind, a.unnamed, a.owners) == std::tie(b.name, b.kind, b.unnamed, b.owners);
}

// Of the pools that are alike in several processes, the largest stands for all.
void KeepLargest(std::vector<FoundPool>& found) {
  absl::c_stable_sort(found, [](const auto& a, const auto& b) { return a.pool.size > b.pool.size; });
  std::vector<FoundPool> kept;
  for (FoundPool& one : found) {
    const auto like = absl::c_find_if(kept, [&](const FoundPool& other) { return IsSamePool(one.pool, other.pool); });
    if (like != kept.end()) {
      ++like->pool.copies;
    } else if (kept.size() < kMaxPools) {
      kept.push_back(std::move(one));
    }
  }
  found = std::move(kept);
}

std::vector<FoundPool> ListPools(const ProcessRecords& records, const Grouping& grouping) {
  std::vector<FoundPool> found;
  std::map<std::pair<int, std::string>, std::vector<int>> siblings;
  for (const auto& [pid, record] : records) {
    if (grouping.skipped.contains(pid)) continue;
    if (records.contains(record.stat.parent))
      siblings[{record.stat.parent, FoldProcessName(record.stat.comm)}].push_back(pid);
    for (const ThreadGroup& group : record.threads.groups()) {
      if (group.ids.size() < 2) continue;
      found.push_back({{.name = group.unnamed ? FoldProcessName(record.stat.comm) : group.name,
                        .size = static_cast<int>(group.ids.size()),
                        .unnamed = group.unnamed,
                        .owners = grouping.OwnersOf(pid),
                        .holder = pid},
                       group.ids});
    }
  }
  for (auto& [family, pids] : siblings) {
    if (pids.size() < 2) continue;
    found.push_back({{.name = family.second,
                      .kind = Pool::Kind::kProcesses,
                      .size = static_cast<int>(pids.size()),
                      .owners = grouping.OwnersOf(pids[pids.size() / 2]),
                      .holder = family.first},
                     std::move(pids)});
  }
  return found;
}

bool StartedPiecemeal(const std::vector<int>& pids, const ProcessRecords& records) {
  constexpr uint64_t kTogetherTicks = 10 * kTicksPerSecond;
  const auto started = [&](int pid) { return records.at(pid).stat.start_ticks; };
  const auto [first, last] = absl::c_minmax_element(pids, [&](int a, int b) { return started(a) < started(b); });
  return started(*last) - started(*first) > kTogetherTicks;
}

// Whether most of a few members want a CPU now, or have had a fair part of their process's time.
bool IsBusy(const FoundPool& found, const ProcessRecords& records, const PoolSources& sources) {
  constexpr size_t kSampled = 8;
  constexpr uint64_t kThreadTicks = 5;
  constexpr uint64_t kProcessTicks = 5 * kTicksPerSecond;  // Starting alone can take a second or two.
  const bool threads = found.pool.kind == Pool::Kind::kThreads;
  const size_t size = found.members.size();
  const uint64_t enough =
      threads ? std::max(kThreadTicks, records.at(found.pool.holder).stat.cpu_ticks / (4 * size)) : kProcessTicks;
  const size_t sampled = std::min(kSampled, size);
  size_t busy = 0;
  for (size_t i = 0; i < sampled; ++i) {
    const int member = found.members[i * size / sampled];
    const auto stat = threads ? sources.thread_stat(found.pool.holder, member) : records.at(member).stat;
    if (stat && (stat->runnable || stat->cpu_ticks >= enough)) ++busy;
  }
  return 2 * busy > sampled;
}

void AddEvidence(FoundPool& found, const ProcessRecords& records, const PoolSources& sources) {
  Pool& pool = found.pool;
  const bool threads = pool.kind == Pool::Kind::kThreads;
  const PoolMaker* maker = threads ? MakerOfThreads(pool.name) : sources.hints(found.pool.holder).manager;
  if (maker != nullptr) pool.maker = maker->id;
  const bool runtimes_own = absl::c_any_of(
      pool.owners, [](const Pool::Owner& owner) { return KindOf(owner.runtime).sizing == Sizing::kOwnPools; });
  if (threads && (runtimes_own || pool.size < kSmallestJudged)) return;
  for (const int count : sources.hints(found.pool.holder).stated_counts) {
    if (count <= pool.size) pool.stated = std::max(pool.stated, count);
  }
  pool.piecemeal = !threads && StartedPiecemeal(found.members, records);
  pool.busy = sources.thread_stat && IsBusy(found, records, sources);
}

}  // namespace

std::vector<int> FindStatedCounts(const Launch& launch) {
  constexpr size_t kMaxCounts = 32;
  std::vector<int> counts;
  const auto add = [&](string_view text) {
    if (const auto count = ParseCount(text); count && counts.size() < kMaxCounts) counts.push_back(*count);
  };
  for (size_t i = 0; i < launch.args.size(); ++i) {
    string_view word = launch.args[i];
    if (word.size() < 2 || word[0] != '-') continue;
    add(word.substr(2));  // -w4.
    TakeUntil(word, '=');
    add(word.empty() && i + 1 < launch.args.size() ? launch.args[i + 1] : word);
  }
  for (string_view value : launch.env) {
    const string_view name = TakeUntil(value, '=');
    for (const char* part : {"WORKER", "THREAD", "PROCESS", "CONCURRENCY", "INSTANCES"}) {
      if (absl::StrContains(name, part)) add(value);
    }
  }
  return counts;
}

std::vector<Pool> FindPools(const ProcessRecords& records, const Grouping& grouping, const PoolSources& sources) {
  std::vector<FoundPool> found = ListPools(records, grouping);
  KeepLargest(found);
  std::vector<Pool> pools;
  pools.reserve(found.size());
  for (FoundPool& one : found) {
    AddEvidence(one, records, sources);
    pools.push_back(std::move(one.pool));
  }
  return pools;
}

}  // namespace cpulens
