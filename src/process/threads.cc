#include "process/threads.h"

#include <absl/algorithm/container.h>

#include <map>
#include <set>

#include "runtimes/kinds.h"
#include "runtimes/spinners.h"

namespace cpulens {
namespace {

constexpr int kFewestWithPool = 3;  // The main thread and two others.

// Python gives the kernel its threads' names only from 3.14, and a program has the same pools under each version.
bool IgnoresNames(const ThreadStart& start) {
  return absl::c_any_of(AllKinds(), [&](const RuntimeKind& kind) {
    return kind.processes.names_threads_from && StartsWithAny(start.library, kind.processes.libraries);
  });
}

}  // namespace

std::string FoldName(string_view name) {
  std::string folded;
  for (size_t i = 0; i < name.size(); ++i) {
    if (!absl::ascii_isdigit(name[i])) {
      folded += name[i];
    } else if (i == 0 || !absl::ascii_isdigit(name[i - 1])) {
      folded += 'N';
    }
  }
  return Sanitize(folded, 4 * kMaxTaskNameBytes);
}

std::string FoldProcessName(string_view name) { return FoldName(name.substr(0, name.find_first_of(" ="))); }

std::vector<ThreadGroup> GroupThreads(const std::vector<NamedThread>& threads) {
  struct Members {
    std::vector<int> ids;
    std::set<int> cpus;
    bool cut = true;
  };
  std::map<std::string, Members> by_name;
  for (const NamedThread& thread : threads) {
    Members& members = by_name[FoldName(thread.name)];
    members.ids.push_back(thread.id);
    if (thread.only_cpu) members.cpus.insert(*thread.only_cpu);
    members.cut = members.cut && thread.name.size() == kMaxTaskNameBytes;
  }
  std::vector<ThreadGroup> groups;
  for (auto entry = by_name.begin(); entry != by_name.end(); ++entry) {
    auto& [name, members] = *entry;
    // A longer number pushes the end of a name out: "9_dirty_cpu_sch" is followed by "10_dirty_cpu_sc".
    if (const auto next = std::next(entry); members.cut && next != by_name.end() && next->first.starts_with(name)) {
      next->second.ids.insert(next->second.ids.end(), members.ids.begin(), members.ids.end());
      next->second.cpus.merge(members.cpus);
    } else {
      groups.push_back({name, name.empty(), std::move(members.ids), {}, static_cast<int>(members.cpus.size())});
    }
  }
  return groups;
}

std::vector<ThreadGroup> GroupThreadsByStart(const std::vector<NamedThread>& threads) {
  std::map<ThreadStart, std::vector<NamedThread>> by_start;
  for (const ThreadGroup& named : GroupThreads(threads)) {
    std::vector<const NamedThread*> members;
    members.reserve(named.ids.size());
    for (const int id : named.ids) members.push_back(&*std::ranges::lower_bound(threads, id, {}, &NamedThread::id));
    const size_t unknown = absl::c_count_if(members, [](const auto* one) { return one->start.library.empty(); });
    const bool known = unknown <= (named.unnamed ? 1 : 0) + members.size() / 8;
    for (const NamedThread* member : members) by_start[known ? member->start : ThreadStart()].push_back(*member);
  }
  std::vector<ThreadGroup> groups;
  for (auto& [start, members] : by_start) {
    if (IgnoresNames(start)) absl::c_for_each(members, [](NamedThread& member) { member.name.clear(); });
    for (ThreadGroup& group : GroupThreads(members)) groups.emplace_back(std::move(group)).start = start;
  }
  return groups;
}

// A thread that has only just been made shows no routine yet, nor does one of musl's while it runs.
void ThreadList::ReadStarts(ProcessView& process, int pid, double now, const Heartbeat& heartbeat) {
  constexpr int kMaxReads = 4;
  if (starts_read_ || std::exchange(starts_read_at_, now) == now) return;
  starts_read_ = true;
  if (threads_.empty() || !process.MayReadMemory()) return;
  // A single worker is no pool, but it can spin.
  const auto spins = [](const MappedFile& file) { return SpinnerOfLibrary(BaseName(file.path)) != nullptr; };
  if (std::ssize(threads_) < kFewestWithPool && absl::c_none_of(process.Mappings(), spins)) return;
  bool any_known = false;
  for (NamedThread& thread : threads_) {
    if (start_reader_.hopeless()) return;
    if (thread.id != pid && thread.start.library.empty() && thread.start_reads < kMaxReads) {
      heartbeat();
      thread.start = start_reader_.Read(process, thread.id).value_or(ThreadStart());
      if (++thread.start_reads < kMaxReads && thread.start.library.empty()) starts_read_ = false;
    }
    any_known = any_known || !thread.start.library.empty();
  }
  if (any_known && std::ssize(threads_) >= kFewestWithPool) by_start_ = GroupThreadsByStart(threads_);
}

void ThreadList::ForgetNames() {
  settled_ = false;
  for (NamedThread& thread : threads_) thread.settled = false;
}

absl::Status ThreadList::Update(const Proc& proc, const Subject& process, size_t max, double now,
                                const Heartbeat& heartbeat) {
  constexpr double kNamingSeconds = 1;
  const bool up_to_date = (settled_ && page_faults_ == process.stat.page_faults) || (proc.live() && now == read_at_);
  if (up_to_date && std::ssize(threads_) == process.stat.threads && threads_.size() <= max) return absl::OkStatus();
  const auto ids = process.stat.threads > 1 ? proc.ListThreads(process.pid, max) : std::vector<int>();
  if (!ids.ok() || ids->empty()) {
    *this = {};
    return ids.status();
  }

  std::vector<NamedThread> current;
  current.reserve(ids->size());
  auto known = threads_.begin();
  bool changed = ids->size() != threads_.size();
  settled_ = true;
  read_at_ = now;
  page_faults_ = process.stat.page_faults;
  for (const int id : *ids) {
    while (known != threads_.end() && known->id < id) ++known;
    NamedThread thread = known != threads_.end() && known->id == id ? std::move(*known) : NamedThread{id, "", now};
    if (!thread.settled) {
      changed = true;
      heartbeat();
      const auto name = proc.ReadThreadName(process.pid, id);
      if (!name.ok()) continue;
      // A process that retitles itself renames only its main thread.
      const bool inherited = *name == process.stat.comm || *name == process.program.substr(0, kMaxTaskNameBytes);
      thread.name = inherited ? "" : *name;
      if (std::ssize(*ids) >= kFewestWithPool) thread.only_cpu = proc.ReadOnlyCpu(process.pid, id);
      thread.settled = proc.live() && now - thread.first_read >= kNamingSeconds;
    }
    settled_ = settled_ && thread.settled;
    current.push_back(std::move(thread));
  }
  threads_ = std::move(current);
  if (!changed) return absl::OkStatus();
  groups_ = GroupThreads(threads_);
  by_start_.clear();
  starts_read_ = false;
  starts_read_at_ = 0;
  return absl::OkStatus();
}

}  // namespace cpulens
