#pragma once

#include <map>

#include "host/dir.h"
#include "model/probe.h"
#include "process/binary_cache.h"
#include "process/grouping.h"
#include "process/proc.h"
#include "process/process.h"
#include "process/records.h"

namespace cpulens {

struct ProbeOptions {
  CgroupVersion cgroup = CgroupVersion::kV2;
  bool read_memory = true;
  bool from_inside = false;
  std::optional<int> caller;  // The pid of a one-shot call. Neither it nor its readers are anyone's workload.
};

// Turns a container's pids into the runtimes and pools in it. It reads what containers control and can block on that
// for ever, so it runs only in a reader process.
class Prober {
 public:
  // `root` must outlive the prober.
  Prober(const Dir& root, ProbeOptions options, Heartbeat heartbeat);

  // A process that has not changed since the last probe of its container costs one read of its stat file, and
  // what its runtimes observe.
  Probe Run(const ProbeRequest& request);
  void Forget(uint64_t key) { containers_.erase(key); }

  uint64_t binaries_read() const { return binaries_.files_read(); }

 private:
  bool IsCaller(int pid, const ProcStat& stat) const;
  void Refresh(const ProbeRequest& request, double now, ProcessRecords& records, Probe& probe);
  void Identify(const ProbeRequest& request, const ProcessRecords& records, Probe& probe) const;
  bool NeedsExamining(const ProcessRecord& record, double now, bool afresh) const;
  void Examine(int pid, double now, size_t thread_room, const Probe* known, ProcessRecords& records);
  void DiscardIfReplaced(int pid, ProcessRecord& record) const;
  bool IsVisitor(int pid, const ProcessRecords& records, double now) const;
  void ReadThreads(int pid, double now, size_t room, ProcessRecord& record, std::vector<Problem>& problems);
  void Observe(int pid, ProcessRecords& records, std::vector<Problem>& problems);
  const PoolClues& CluesOf(int pid, const Probe* known, ProcessRecords& records);
  std::vector<Pool> PoolsOf(const Grouping& grouping, const ProbeRequest& request, ProcessRecords& records);
  Process::Surroundings Around(const ProcessRecords& records);

  const Dir& root_;
  const ProbeOptions options_;
  const Heartbeat heartbeat_;
  const absl::StatusOr<Proc> proc_;
  BinaryCache binaries_;
  std::map<uint64_t, ProcessRecords> containers_;
};

}  // namespace cpulens
