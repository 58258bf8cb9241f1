#pragma once

#include <absl/status/statusor.h>

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "host/dir.h"
#include "process/proc_files.h"

namespace cpulens {

inline constexpr size_t kMaxLaunchBytes = 8 << 20;  // Linux allows 6 MiB for arguments and environment together.

// A file under /proc/<pid>. On a recorded node it is an ordinary file, and is treated like any of a container's.
absl::StatusOr<std::string> ReadProcFile(const Dir& directory, bool live, string_view path, size_t max_bytes);

// A node's /proc, live or recorded, and the small reads of a process that need no capability.
class Proc {
 public:
  // `root` must outlive the result.
  static absl::StatusOr<Proc> Open(const Dir& root, bool from_inside = false);

  double SecondsSinceBoot() const;
  absl::StatusOr<ProcStat> ReadStat(int pid) const;  // It is a zombie only once all of its threads have ended.
  absl::StatusOr<std::vector<int>> ListThreads(int pid, size_t max) const;  // Ascending.
  absl::StatusOr<std::string> ReadThreadName(int pid, int thread) const;
  absl::StatusOr<ProcStat> ReadThreadStat(int pid, int thread) const;
  std::optional<uint64_t> ReadSleeps(int pid, int thread) const;  // Its voluntary context switches.
  std::optional<double> ReadRunDelay(int pid, int thread) const;  // The seconds that it has waited for a CPU.
  std::optional<int> ReadOnlyCpu(int pid, int thread) const;      // If the thread is bound to one.
  std::optional<uint64_t> ReadRobustList(int thread) const;
  std::optional<uint64_t> ReadStackPointer(int pid, int thread) const;
  absl::StatusOr<Fd> OpenMemory(int pid) const;  // Read-only. REQUIRES: live().
  std::vector<std::string> ReadArguments(int pid) const;
  std::optional<int> ReadAffinity(int pid) const;
  std::vector<Mount> ReadMounts(int pid) const;
  std::string ReadCgroups(int pid) const { return ReadOrEmpty(pid, "cgroup", 256 << 10); }
  std::optional<int> ReadOwnPid(int pid) const;  // In its innermost namespace.
  bool InNestedPidNamespace(int pid) const;      // And not its first process.

  const Dir& directory() const { return directory_; }
  bool live() const { return live_; }
  bool own_pids() const { return own_pids_; }
  const std::string& node_cgroup_namespace() const { return node_cgroup_namespace_; }

 private:
  Proc(const Dir& root, Dir directory, bool from_inside);
  std::string ReadOrEmpty(int pid, const char* name, size_t max_bytes) const;
  std::string ReadThreadStatus(int pid, int thread) const;
  absl::StatusOr<ProcStat> ReadStatAt(const std::string& path) const;

  using LineBuffer = std::array<char, 2048>;
  absl::StatusOr<string_view> ReadLine(const std::string& path, LineBuffer& buffer) const;

  const Dir* root_;
  Dir directory_;
  bool live_;
  bool own_pids_;                      // Its pids are those of this process's namespace.
  std::string node_cgroup_namespace_;  // From inside, pid 1 is a container's, so this process's own stands in.
};

}  // namespace cpulens
