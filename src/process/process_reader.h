#pragma once

#include <map>

#include "host/dir.h"
#include "model/process_facts.h"
#include "process/binary_cache.h"
#include "process/grouping.h"
#include "process/proc.h"
#include "process/process.h"
#include "process/records.h"

namespace cpulens {

struct ReaderOptions {
  CgroupVersion cgroup = CgroupVersion::kV2;
  bool read_memory = true;
  bool from_inside = false;
  std::optional<int> caller;  // The pid of a one-shot call. Neither it nor its readers are anyone's workload.
};

// Turns a container's pids into the runtimes and pools in it. It reads what containers control and can block on that
// for ever, so it runs only in a reader process.
class ProcessReader {
 public:
  // `root` must outlive the process reader.
  ProcessReader(const Dir& root, ReaderOptions options, Heartbeat heartbeat);

  // A process that has not changed since the last read of its container costs one read of its stat file, and
  // what its runtimes observe.
  ProcessFacts Run(const ReadRequest& request);
  void Forget(uint64_t key) { containers_.erase(key); }

 private:
  bool IsCaller(int pid, const ProcStat& stat) const;
  void Refresh(const ReadRequest& request, double now, ProcessRecords& records, ProcessFacts& facts);
  void Identify(const ReadRequest& request, const ProcessRecords& records, ProcessFacts& facts) const;
  bool NeedsExamining(const ProcessRecord& record, double now, bool afresh) const;
  void Examine(int pid, double now, size_t thread_room, const ProcessFacts* known, ProcessRecords& records);
  void DiscardIfReplaced(int pid, ProcessRecord& record) const;
  bool IsVisitor(int pid, const ProcessRecords& records, double now) const;
  void ReadThreads(int pid, double now, size_t room, ProcessRecord& record, std::vector<Problem>& problems);
  void ReadThreadStarts(Process& process, int pid, double now, ProcessRecord& record);
  void Observe(int pid, double now, ProcessRecords& records, std::vector<Problem>& problems);
  const PoolHints& HintsOf(int pid, const ProcessFacts* known, ProcessRecords& records);
  WorkerTitle TitleOf(double now, ProcessRecord& record);
  std::vector<Pool> PoolsOf(const Grouping& grouping, const ReadRequest& request, double now, ProcessRecords& records);
  std::vector<Spin> MeasureSpins(double now, ProcessRecords& records);
  Process::Surroundings Around(const ProcessRecords& records);

  const Dir& root_;
  const ReaderOptions options_;
  const Heartbeat heartbeat_;
  const absl::StatusOr<Proc> proc_;
  BinaryCache binaries_;
  std::map<uint64_t, ProcessRecords> containers_;
};

}  // namespace cpulens
