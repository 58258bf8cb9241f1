#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "cgroup/activity_log.h"
#include "cgroup/container.h"
#include "cgroup/control_file.h"
#include "cgroup/hierarchies.h"

namespace cpulens {

// One directory of the cpu hierarchy, with its twins in v1's other hierarchies.
class Cgroup {
 public:
  Cgroup(Cgroup* above, std::string own_path, ControlFilePool& pool);

  // What this directory's own files say.
  struct Level {
    std::optional<Quota> quota;
    bool has_quota_file = true;
    std::optional<int> share;
    std::optional<Problem> problem;
  };

  // These read at most once for each value of `pass`.
  const Level& ReadLevel(const Hierarchies& hierarchies, uint64_t pass);
  const absl::StatusOr<CpuList>& ReadCpuset(const Hierarchies& hierarchies, uint64_t pass);  // Empty if it has none.

  // Reads the quota alone. False if that fails.
  bool HasQuota(const Hierarchies& hierarchies, uint64_t pass, const std::optional<Quota>& quota);

  // Reads nothing if the level was read in pass `since` or later, and no write has been noted.
  const Level& LevelSince(const Hierarchies& hierarchies, uint64_t since, uint64_t pass);
  void NoteWrite() { level_pass_ = 0; }

  absl::StatusOr<PidList> ReadPids(const Hierarchies& hierarchies);
  Counters ReadCounters(const Hierarchies& hierarchies);
  std::optional<double> ReadCpuacctUsage(const Hierarchies& hierarchies,
                                         ControlFile::Kind kind = ControlFile::Kind::kValue);
  Counters ReadThrottling(const Hierarchies& hierarchies);  // Without v1's usage, and keeps no descriptor.
  std::optional<double> ReadLocalThrottling(const Hierarchies& hierarchies);  // Nothing before Linux 6.6.
  std::optional<double> ReadPressure(const Hierarchies& hierarchies);
  void CloseFiles();
  ActivityLog& Log();  // Of a container, with the writes above it so far.
  uint64_t WritesAbove() const { return parent == nullptr ? 0 : parent->limit_writes + parent->WritesAbove(); }
  bool InWorkload() const;  // It is a container or a unit, or lies in one.

  // An ancestor's files are often needed just for a while, as for a pause container or a cpuset that is still empty.
  void CloseLimitsUnlessReadSince(uint64_t pass);

  Cgroup* const parent;
  const std::string path;  // "" for the root, else "/kubepods/...".
  std::map<std::string, std::unique_ptr<Cgroup>> children;
  uint64_t inode = 0;
  std::optional<int> watch;
  std::optional<int> cpuset_watch;
  std::optional<ContainerName> container;  // Or a unit.
  std::optional<PodName> pod;
  Cgroup* outermost_container = nullptr;  // Itself, an ancestor, or null. Never a unit.
  int inner_cgroups = 0;                  // Of an outermost container.
  bool inner_cgroups_cut = false;
  bool plain = false;               // At its last reading a container's processes were all in one cgroup and its twins.
  std::optional<int> allowed_cpus;  // By the affinity mask of the first of them.
  uint64_t limit_writes = 0;        // Those that events have told of.
  std::vector<int> pids_in_twins;   // Those that were last found in its twins, and not in others of those hierarchies.
  uint64_t twins_checked_at = 0;    // The rescan at which that was last forgotten.

 private:
  absl::StatusOr<std::optional<Quota>> ReadQuota(const Hierarchies& hierarchies);

  ActivityLog log_;
  uint64_t logged_writes_above_ = WritesAbove();
  Level level_;
  uint64_t level_pass_ = 0;
  uint64_t quota_pass_ = 0;  // The last in which level_.quota was read without a problem.
  absl::StatusOr<CpuList> cpuset_;
  uint64_t cpuset_pass_ = 0;
  ControlFile share_file_, quota_file_, period_file_, cpuset_file_, configured_cpuset_file_, procs_file_, stat_file_,
      usage_file_, rare_file_;
};

}  // namespace cpulens
