// What the process reader remembers of a process, and how that carries over from one read to the next.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/problem.h"
#include "model/process_facts.h"
#include "process/pool_hints.h"
#include "process/proc_files.h"
#include "process/spin_meter.h"
#include "process/threads.h"
#include "runtimes/kinds.h"

namespace cpulens {

// What the process reader remembers of one process between reads.
struct ProcessRecord {
  enum class Role { kWorkload, kLauncher, kPause, kSandbox };

  ProcStat stat;
  int group = 0;
  Role role = Role::kWorkload;
  Detections runtimes;
  View view;
  ThreadList threads;
  SpinMeter spin;
  std::optional<PoolHints> hints;    // Read when it first has a pool.
  std::optional<WorkerTitle> title;  // Read when it first is a pool's.
  std::vector<const PoolMaker*> loaded_makers;
  int malloc_arenas = 0;
  std::string program_name;
  uint64_t program_inode = 0;
  bool maps_denied = false;
  bool environment_denied = false;
  bool memory_denied = false;
  std::vector<Problem> problems;
  double image_since = 0;  // Seconds since boot: when it started, or was seen to exec.
  double examined_at = 0;
  double seen_at = 0;          // By the last read.
  double image_after = 0;      // Nothing that it runs can have counted before this.
  double libraries_after = 0;  // Nor can a library that is still to be found.
  uint64_t examined_bytes = 0;
  uint64_t children = 0;  // A digest of their pids.
  uint64_t examined_children = 0;

  ProcessId Id(int pid) const { return {pid, stat.start_ticks, program_inode}; }
};
using ProcessRecords = std::map<int, ProcessRecord>;  // Of one container, by pid.

// A process that retitles itself, or whose files are replaced, still is what it was.
// What an earlier reader's answer says of one process.
std::vector<Detected> RecallRuntimes(const ProcessFacts& known, const ProcessId& process);
void RecallHints(const ProcessFacts& known, int pid, PoolHints& hints);

// Takes from an earlier detection of the same runtime in the same image what `found` no longer shows.
void KeepWhatWasKnown(const Detected& old, Detected& found);

// These bound the time at which a runtime read its limits, in seconds since boot.
// For the record of an image that a reader has just met. `before` is the same process's last record, or null.
void BoundImage(const ProcessRecord* before, ProcessRecord& record);

// For a runtime that is new to the record.
void OpenWindow(const ProcessRecord& record, Detected& found);

// Narrows the windows by the record's stat, which must have been read after its runtimes were found, and before `now`.
void NarrowWindows(double now, double booted_unix_seconds, ProcessRecord& record);

}  // namespace cpulens
