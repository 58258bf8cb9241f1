#pragma once

#include <absl/status/status.h>

#include <string>
#include <vector>

#include "process/proc.h"
#include "process/thread_start.h"

namespace cpulens {

// A thread's or a process's name as a pool has it: clean, with each number folded to N.
std::string FoldName(string_view name);

// A process's name, which its title may have replaced, without the arguments in that title.
std::string FoldProcessName(string_view name);

struct NamedThread {
  int id = 0;
  std::string name;  // As the kernel has it. Empty if it has the name of its process or of its program.
  double first_read = 0;
  bool settled = false;
  std::optional<int> only_cpu;
  ThreadStart start;
  int start_reads = 0;
};

// By name. The unnamed group has no name yet.
std::vector<ThreadGroup> GroupThreads(const std::vector<NamedThread>& threads);

// By start routine and name. Threads of one name stay together unless nearly all of their routines are known.
// REQUIRES: `threads` is in order of id.
std::vector<ThreadGroup> GroupThreadsByStart(const std::vector<NamedThread>& threads);

// The threads of one process. Their list is read again when their number changes or the process has touched new
// memory, as a new thread does for its stack. A name is read while its thread is new, since a thread is named a moment
// after it starts.
class ThreadList {
 public:
  struct Subject {
    int pid = 0;
    const ProcStat& stat;
    string_view program;  // Its executable's name.
  };

  // ResourceExhausted if it has more than `max`.
  absl::Status Update(const Proc& proc, const Subject& process, size_t max, double now, const Heartbeat& heartbeat);

  // Reads the start routines of the threads that are new. `pid` is the main thread, which has none.
  void ReadStarts(ProcessView& process, int pid, double now, const Heartbeat& heartbeat);

  // Has the next Update read the list and every name.
  void ForgetNames();

  const std::vector<ThreadGroup>& groups() const { return groups_; }
  const std::vector<ThreadGroup>& groups_by_start() const { return by_start_.empty() ? groups_ : by_start_; }
  const std::vector<NamedThread>& all() const { return threads_; }
  size_t size() const { return threads_.size(); }

 private:
  std::vector<NamedThread> threads_;  // By id.
  std::vector<ThreadGroup> groups_;
  std::vector<ThreadGroup> by_start_;  // Empty while no start routine is known.
  ThreadStartReader start_reader_;
  bool starts_read_ = true;
  double starts_read_at_ = 0;
  double read_at_ = 0;
  uint64_t page_faults_ = 0;  // The process's, by then.
  bool settled_ = false;
};

}  // namespace cpulens
