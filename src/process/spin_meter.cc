#include "process/spin_meter.h"

#include <absl/algorithm/container.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "model/process_facts.h"

namespace cpulens {
namespace {

constexpr double kLeastSpinCpus = 0.01;
constexpr size_t kMaxMeteredThreads = 512;  // Of one process.

// With OMP_PROC_BIND each thread has a CPU of its own, which hides the mask that they were taken from.
int CountTeamCpus(const Proc& proc, const SpinMeter::Subject& process) {
  std::set<int> bound;
  for (const NamedThread& thread : process.threads) {
    if (thread.only_cpu) bound.insert(*thread.only_cpu);
  }
  return std::max(proc.ReadAffinity(process.stat.task).value_or(0), static_cast<int>(bound.size()));
}

}  // namespace

// A caller does as much of each loop as any worker, so what a worker uses beyond that is spinning. But an OpenMP
// program can also have its caller only hand out work, or share it out unevenly. So there, no more counts than fits
// into the waits that are known: the worker's own sleeps, or those of a caller that takes part in the work.
double SpinSecondsOf(const Team& team) {
  constexpr double kFirstSpinSeconds = 0.25;  // A new worker spins once, even if it never gets work.
  constexpr double kLeastPart = 0.04;
  constexpr double kSlack = 1.25;
  double sum = 0;
  for (const ThreadWork& worker : team.workers) {
    double spun = std::max(0.0, worker.seconds - team.others_seconds - (worker.is_new ? kFirstSpinSeconds : 0));
    // In the middle of a loop, a caller that waits for a CPU falls behind workers that do not spin.
    spun = std::clamp(worker.awake_seconds() - team.busiest_other.awake_seconds(), 0.0, spun);
    if (team.spin_seconds && std::isfinite(*team.spin_seconds)) {
      const bool takes_part = team.busiest_other.seconds >= kLeastPart * worker.seconds;
      // A worker that has slept more often than it can have spun waits for something else, such as a disk.
      const bool spun_before_each = *team.spin_seconds * worker.sleeps <= kSlack * worker.seconds;
      const double waits = takes_part         ? std::max(worker.sleeps, team.busiest_other.sleeps)
                           : spun_before_each ? worker.sleeps
                                              : 0;
      spun = std::min(spun, *team.spin_seconds * waits);
    }
    sum += spun;
  }
  return sum;
}

size_t SpinMeter::Update(const Proc& proc, const Subject& process, double now, double min_window_seconds) {
  constexpr double kShortestSeconds = 5;
  const double started = TicksToSeconds(process.stat.start_ticks);
  const bool since_start = taken_ == 0;
  const double window = now - (since_start ? started : taken_);
  if (window < std::min(min_window_seconds, since_start ? kShortestSeconds : taken_ - started)) return 0;
  taken_ = now;
  const uint64_t ticks_before = std::exchange(process_ticks_, process.stat.cpu_ticks);
  const double seconds = TicksToSeconds(process_ticks_ - std::min(process_ticks_, ticks_before));
  readings_.clear();
  if (seconds < kLeastSpinCpus * window) {
    totals_.reset();
    return 0;
  }

  std::map<const Spinner*, std::vector<int>> teams;
  for (const NamedThread& thread : process.threads) {
    if (const Spinner* spinner = SpinnerOfLibrary(thread.start.library)) teams[spinner].push_back(thread.id);
  }
  const bool had_totals = totals_.has_value();
  Work work = ReadWork(proc, process, teams, window);
  const size_t read = work.size();
  if (!had_totals) return read;

  std::map<const Spinner*, Team> measured;
  double others = seconds;  // With the threads that have ended.
  for (const auto& [spinner, ids] : teams) {
    for (const int id : ids) {
      if (auto worker = work.extract(id)) others -= measured[spinner].workers.emplace_back(worker.mapped()).seconds;
    }
  }
  const auto busiest = std::ranges::max_element(work, {}, [](const auto& other) { return other.second.seconds; });
  // A team's workers can call the teams that come later in the table.
  for (auto& [spinner, team] : measured) {
    const Launch launch = spinner->override != nullptr ? process.read_launch() : Launch();
    team.others_seconds = std::max(0.0, others);
    if (busiest != work.end()) team.busiest_other = busiest->second;
    if (spinner->spin_seconds != nullptr) team.spin_seconds = spinner->spin_seconds(launch);
    const int workers = static_cast<int>(team.workers.size());
    if (spinner->sleeps_if_oversubscribed && workers >= CountTeamCpus(proc, process)) team.spin_seconds = 0;
    const double spun = std::min(seconds, SpinSecondsOf(team));
    readings_.push_back({spinner, workers, spun / window, seconds / window, since_start,
                         spinner->override != nullptr && launch.Env(spinner->override)});
    for (const ThreadWork& worker : team.workers) others += worker.seconds;
    others -= spun;
  }
  return read;
}

// The workers come first.
SpinMeter::Work SpinMeter::ReadWork(const Proc& proc, const Subject& process,
                                    const std::map<const Spinner*, std::vector<int>>& teams, double window) {
  const Work before = std::move(totals_).value_or(Work());
  Work& totals = totals_.emplace();
  Work work;
  const auto read = [&](int id) {
    if (totals.size() == kMaxMeteredThreads || totals.contains(id)) return;
    const auto stat = proc.ReadThreadStat(process.pid, id);
    if (!stat.ok()) return;
    const uint64_t sleeps = proc.ReadSleeps(process.pid, id).value_or(0);
    const ThreadWork& total = totals[id] = {.seconds = TicksToSeconds(stat->cpu_ticks),
                                            .sleeps = static_cast<double>(sleeps),
                                            .run_delay = proc.ReadRunDelay(process.pid, id).value_or(0)};
    const ThreadWork then = before.contains(id) ? before.at(id) : ThreadWork{.is_new = true};
    ThreadWork& done =
        work[id] = {std::max(0.0, total.seconds - then.seconds), std::max(0.0, total.sleeps - then.sleeps), then.is_new,
                    std::max(0.0, total.run_delay - then.run_delay)};
    // Linux counts a wait only once it is over.
    if (stat->runnable && !done.is_new && done.sleeps == 0) done.run_delay = std::max(0.0, window - done.seconds);
  };
  for (const auto& [spinner, ids] : teams) absl::c_for_each(ids, read);
  for (size_t i = 0; !teams.empty() && i < process.threads.size(); ++i) read(process.threads[i].id);
  return work;
}

std::vector<Spin> SumUpSpins(const std::vector<SpinMeter::Reading>& readings) {
  constexpr double kLeastShare = 0.1;
  constexpr double kSaved = 0.9;  // A worker that sleeps has to be woken.
  std::map<const Spinner*, SpinMeter::Reading> sums;
  for (const SpinMeter::Reading& reading : readings) {
    if (reading.cpus <= kLeastShare * reading.process_cpus) continue;
    SpinMeter::Reading& sum = sums[reading.spinner];
    sum.workers += reading.workers;
    sum.cpus += kSaved * reading.cpus;
    sum.process_cpus += reading.process_cpus;
    sum.since_start = sum.since_start || reading.since_start;
    sum.overridden = sum.overridden || reading.overridden;
  }
  std::vector<Spin> spins;
  for (const auto& [spinner, sum] : sums) {
    const auto cpus = static_cast<Millicpus>(1000 * sum.cpus);
    const Millicpus step = cpus < 200 ? 10 : cpus < 2000 ? 50 : 500;
    const int percent = std::max(5, static_cast<int>(20 * sum.cpus / sum.process_cpus) * 5);
    if (cpus >= step)
      spins.push_back({spinner->id, sum.workers, cpus / step * step, percent, sum.since_start, sum.overridden});
  }
  return spins;
}

}  // namespace cpulens
