#include "process/threads.h"

#include <map>

namespace cpulens {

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
    bool cut = true;
  };
  std::map<std::string, Members> by_name;
  for (const NamedThread& thread : threads) {
    Members& members = by_name[FoldName(thread.name)];
    members.ids.push_back(thread.id);
    members.cut = members.cut && thread.name.size() == kMaxTaskNameBytes;
  }
  std::vector<ThreadGroup> groups;
  for (auto entry = by_name.begin(); entry != by_name.end(); ++entry) {
    auto& [name, members] = *entry;
    // A longer number pushes the end of a name out: "9_dirty_cpu_sch" is followed by "10_dirty_cpu_sc".
    if (const auto next = std::next(entry); members.cut && next != by_name.end() && next->first.starts_with(name)) {
      next->second.ids.insert(next->second.ids.end(), members.ids.begin(), members.ids.end());
    } else {
      groups.push_back({name, name.empty(), std::move(members.ids)});
    }
  }
  return groups;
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
  settled_ = true;
  read_at_ = now;
  page_faults_ = process.stat.page_faults;
  for (const int id : *ids) {
    while (known != threads_.end() && known->id < id) ++known;
    NamedThread thread = known != threads_.end() && known->id == id ? std::move(*known) : NamedThread{id, "", now};
    if (!thread.settled) {
      heartbeat();
      const auto name = proc.ReadThreadName(process.pid, id);
      if (!name.ok()) continue;
      // A process that retitles itself renames only its main thread.
      const bool inherited = *name == process.stat.comm || *name == process.program.substr(0, kMaxTaskNameBytes);
      thread.name = inherited ? "" : *name;
      thread.settled = proc.live() && now - thread.first_read >= kNamingSeconds;
    }
    settled_ = settled_ && thread.settled;
    current.push_back(std::move(thread));
  }
  threads_ = std::move(current);
  groups_ = GroupThreads(threads_);
  return absl::OkStatus();
}

}  // namespace cpulens
