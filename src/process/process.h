#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "host/dir.h"
#include "host/problem.h"
#include "process/binaries.h"
#include "process/proc_files.h"
#include "runtimes/runtime.h"

namespace cpulens {

// One process, held by its /proc directory, so that no read can reach another that reuses the pid.
// Whatever fails to be read is added to the problems, and the caller goes on without it.
class Process {
 public:
  // Reads its executable's name and its mappings. NotFound if it is gone.
  static absl::StatusOr<Process> Open(const Dir& proc, int pid, BinaryCache& binaries, std::vector<Problem>& problems);

  const MappedFile& executable() const { return executable_; }
  const std::vector<MappedFile>& mappings() const { return mappings_; }

  // The first mapped file whose name, without its directory, starts so.
  const MappedFile* FindMapping(string_view name_prefix) const;

  // Reads the command line and the environment on first use.
  const Launch& ReadLaunch();
  const std::string& ReadTitle();  // argv[0].
  bool environment_denied() const { return environment_denied_; }

  // `what` names the file in problems. A missing file is no problem unless the process has it mapped on a live node.
  std::optional<Binary> ExamineExecutable(BinaryRole role);
  std::optional<Binary> Examine(const MappedFile& file, BinaryRole role, string_view what);
  std::optional<std::string> ReadMapped(const MappedFile& file, size_t max_bytes, string_view what);
  std::optional<std::string> ReadFile(string_view path, size_t max_bytes, string_view what, bool expected = false);
  std::vector<DirEntry> List(string_view path);
  void Report(const absl::Status& status, string_view what);

  View ReadView(CgroupVersion version, const std::string& node_cgroup_namespace);
  uint64_t program_inode() const { return program_inode_; }

 private:
  Process(Dir directory, BinaryCache& binaries, std::vector<Problem>& problems);

  absl::StatusOr<File> OpenMapped(const MappedFile& file) const;
  absl::StatusOr<File> OpenInRoot(string_view path) const;
  std::optional<Binary> ExamineFile(const absl::StatusOr<File>& file, BinaryRole role, string_view what);
  std::string InsideRoot(string_view path) const;

  Dir directory_;
  bool live_;
  BinaryCache* binaries_;
  std::vector<Problem>* problems_;
  absl::StatusOr<Dir> root_;
  std::string root_path_;
  absl::StatusOr<File> executable_file_;
  MappedFile executable_;
  std::vector<MappedFile> mappings_;
  std::optional<Launch> launch_;
  std::string title_;
  bool environment_denied_ = false;
  uint64_t program_inode_ = 0;
};

// A file under /proc/<pid>. On a recorded node it is an ordinary file, and is treated like any of a container's.
absl::StatusOr<std::string> ReadProcFile(const Dir& directory, bool live, string_view path, size_t max_bytes);

inline constexpr size_t kMostLaunchBytes = 8 << 20;  // Linux allows 6 MiB for arguments and environment together.

}  // namespace cpulens
