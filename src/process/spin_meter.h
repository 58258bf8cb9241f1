// Measures the CPU time that workers burn while they wait. docs/guides/throttling.md has the rule.
#pragma once

#include <absl/functional/function_ref.h>

#include <map>
#include <optional>
#include <vector>

#include "process/threads.h"
#include "runtimes/spinners.h"

namespace cpulens {

// What a thread has done in a window.
struct ThreadWork {
  double seconds = 0;  // Of CPU time.
  double sleeps = 0;
  bool is_new = false;
  double run_delay = 0;  // The seconds that it waited for a CPU, or for its quota.

  double awake_seconds() const { return seconds + run_delay; }
};

struct Team {
  std::vector<ThreadWork> workers;
  double others_seconds = 0;  // Of all the threads that can have called it.
  ThreadWork busiest_other;

  // How long a worker spins before each sleep. Nothing if the caller is sure to do an equal part of the work.
  std::optional<double> spin_seconds;
};

// The least that its workers can have spun.
double SpinSecondsOf(const Team& team);

// Of one process.
class SpinMeter {
 public:
  struct Subject {
    int pid = 0;
    const ProcStat& stat;
    const std::vector<NamedThread>& threads;
    absl::FunctionRef<Launch()> read_launch;
  };
  struct Reading {
    const Spinner* spinner = nullptr;
    int workers = 0;
    double cpus = 0;
    double process_cpus = 0;
    bool since_start = false;
    bool overridden = false;
  };

  // Ends a window if it is long enough, which in a young process is less than `min_window_seconds`. Returns the number
  // of threads that it has read.
  size_t Update(const Proc& proc, const Subject& process, double now, double min_window_seconds);

  const std::vector<Reading>& readings() const { return readings_; }  // Of the last window.

 private:
  using Work = std::map<int, ThreadWork>;  // By thread.

  Work ReadWork(const Proc& proc, const Subject& process, const std::map<const Spinner*, std::vector<int>>& teams,
                double window);

  double taken_ = 0;  // Seconds since boot; 0 before the first window's end.
  uint64_t process_ticks_ = 0;
  std::optional<Work> totals_ = Work();  // Nothing if the process was too idle for its threads to be read.
  std::vector<Reading> readings_;
};

// One for each spinner whose workers waste enough to speak of.
std::vector<Spin> SumUpSpins(const std::vector<SpinMeter::Reading>& readings);

}  // namespace cpulens
