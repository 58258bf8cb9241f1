#pragma once

#include <chrono>
#include <map>
#include <string>
#include <vector>

#include "host/dir.h"
#include "process/binaries.h"
#include "process/detectors.h"
#include "process/probe.h"

namespace cpulens {

// What the prober remembers of one process between probes.
struct ProcessRecord {
  enum class Role { kWorkload, kLauncher, kPause, kSandbox };

  ProcStat stat;
  int group = 0;
  Role role = Role::kWorkload;
  Detection detection;
  View view;
  uint64_t program_inode = 0;
  bool maps_denied = false;
  bool environment_denied = false;
  std::vector<Problem> problems;
  double image_since = 0;  // Seconds since boot: when it started, or was seen to exec.
  double examined_at = 0;
  uint64_t examined_bytes = 0;
};
using ProcessRecords = std::map<int, ProcessRecord>;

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
  double SecondsSinceBoot() const;
  absl::StatusOr<ProcStat> ReadStat(int pid) const;
  std::vector<std::string> ReadArguments(int pid) const;
  std::optional<int> ReadAffinity(int pid) const;
  bool InNestedPidNamespace(int pid) const;

  void Refresh(const ProbeRequest& request, double now, ProcessRecords& records, Probe& probe);
  bool NeedsExamining(const ProcessRecord& record, double now) const;
  void Examine(int pid, double now, ProcessRecords& records);
  bool IsVisitor(int pid, const ProcessRecords& records, double now) const;
  void Complete(const ProcessRecords& records, Sighting& sighting) const;

  const Dir& root_;
  const CgroupVersion version_;
  const Heartbeat heartbeat_;
  absl::StatusOr<Dir> proc_;
  bool live_ = false;
  bool own_pids_ = false;  // Its pids are those of this process's namespace.
  std::string node_cgroup_namespace_;
  BinaryCache binaries_;
  std::map<uint64_t, ProcessRecords> containers_;
};

// One sighting for each set of processes that count alike.
std::vector<Sighting> GroupSightings(const ProcessRecords& records, const std::function<bool(int pid)>& skip);

}  // namespace cpulens
