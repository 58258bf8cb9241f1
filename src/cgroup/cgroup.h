#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "cgroup/container.h"
#include "cgroup/control_file.h"
#include "cgroup/hierarchies.h"

namespace cpulens {

// What all cgroups of one tree share.
struct CgroupFiles {
  Hierarchies hierarchies;
  ControlFilePool pool;
  uint64_t pass = 1;  // Limits are read at most once in each pass, so containers share the reads of their ancestors.
};

// One directory of the cpu hierarchy, with those of the same path in v1's other hierarchies.
class Cgroup {
 public:
  Cgroup(Cgroup* above, std::string own_path, CgroupFiles& files)
      : parent(above), path(std::move(own_path)), files_(files) {}

  // What this directory's own files say.
  struct Level {
    std::optional<Quota> quota;
    bool has_quota_file = true;
    std::optional<int> share;
    std::optional<Problem> problem;
  };

  // These read at most once in each pass.
  const Level& ReadLevel();
  const absl::StatusOr<CpuList>& ReadCpuset();  // Empty if it has none.

  // Reads the quota alone, and says whether it is `quota`. False if the read fails.
  bool CheckQuota(const std::optional<Quota>& quota);

  // Reads nothing if the level was read in pass `since` or later, and no write has been noted.
  const Level& ReadLevelUnlessReadSince(uint64_t since);
  void NoteWrite() { level_pass_ = 0; }

  absl::StatusOr<PidList> ReadPids();
  Counters ReadCounters();
  std::optional<double> ReadCpuacctUsage(ControlFile::Kind kind = ControlFile::Kind::kValue);
  Counters ReadThrottling();                    // Without v1's usage, and keeps no descriptor.
  std::optional<double> ReadLocalThrottling();  // Nothing before Linux 6.6.
  std::optional<double> ReadPressure();
  int64_t ReadBurst();
  ActivityLog& SyncLog();  // A container's, after adding the writes above it.
  uint64_t WritesAbove() const { return parent == nullptr ? 0 : parent->limit_writes + parent->WritesAbove(); }
  bool InWorkload() const;  // It is a container or a unit, or lies in one.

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
  bool allows_quick_check = false;  // At a container's last full read, its processes were in one cgroup, and aligned.
  std::optional<int> allowed_cpus;  // By the affinity mask of the first of them.
  uint64_t limit_writes = 0;        // Those that events have reported.

 private:
  absl::StatusOr<std::optional<Quota>> ReadQuota();

  CgroupFiles& files_;
  ActivityLog log_;
  uint64_t logged_writes_above_ = WritesAbove();
  Level level_;
  uint64_t level_pass_ = 0;
  uint64_t quota_pass_ = 0;  // The last in which level_.quota was read without a problem.
  absl::StatusOr<CpuList> cpuset_;
  uint64_t cpuset_pass_ = 0;
  ControlFile share_file_{files_.pool}, quota_file_{files_.pool}, period_file_{files_.pool}, cpuset_file_{files_.pool},
      configured_cpuset_file_{files_.pool}, procs_file_{files_.pool}, stat_file_{files_.pool}, usage_file_{files_.pool},
      rare_file_{files_.pool};
};

}  // namespace cpulens
