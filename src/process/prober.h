#pragma once

#include <map>

#include "host/dir.h"
#include "model/probe.h"
#include "process/binary_cache.h"
#include "process/proc.h"
#include "process/records.h"

namespace cpulens {

// Turns a container's pids into the runtimes in it. It reads what containers control and can block on that for
// ever, so it runs only in a reader process.
class Prober {
 public:
  // `root` must outlive the prober.
  Prober(const Dir& root, CgroupVersion version, Heartbeat heartbeat);

  // A process that has not changed since the last probe of its container costs one read of its stat file.
  Probe Run(const ProbeRequest& request);
  void Forget(uint64_t key) { containers_.erase(key); }

  uint64_t binaries_read() const { return binaries_.files_read(); }

 private:
  void Refresh(const ProbeRequest& request, double now, ProcessRecords& records, Probe& probe);
  bool NeedsExamining(const ProcessRecord& record, double now) const;
  void Examine(int pid, double now, ProcessRecords& records);
  void DiscardIfReplaced(int pid, ProcessRecord& record) const;
  bool IsVisitor(int pid, const ProcessRecords& records, double now) const;
  void Observe(const ProcessRecords& records, Sighting& sighting, std::vector<Problem>& problems);

  const CgroupVersion version_;
  const Heartbeat heartbeat_;
  const absl::StatusOr<Proc> proc_;
  BinaryCache binaries_;
  std::map<uint64_t, ProcessRecords> containers_;
};

}  // namespace cpulens
