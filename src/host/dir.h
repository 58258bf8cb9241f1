#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <vector>

#include "host/file.h"
#include "host/text.h"

namespace cpulens {

enum class Filesystem { kOther, kProc, kCgroup };

struct DirEntry {
  std::string name;
  bool is_directory = false;
};

// A directory that acts as the root for every path given to it: neither ".." nor an absolute link leads out.
class Dir {
 public:
  // Opens a path that the operator gave.
  static absl::StatusOr<Dir> Open(const std::string& path);

  absl::StatusOr<Dir> Subdir(string_view path) const;

  // Opens a file that the kernel or the node's owner provides.
  absl::StatusOr<File> OpenFile(string_view path) const;
  absl::StatusOr<std::string> Read(string_view path, size_t max_bytes) const;

  // Opens a file that a container provides: it is examined before it is opened.
  absl::StatusOr<File> OpenUntrusted(string_view path) const;

  // These follow the link `name` wherever it leads, for "root" and "exe" of a process directory. On a filesystem
  // other than procfs, where such a link is an ordinary one, they stay inside this directory.
  absl::StatusOr<Dir> FollowToDir(string_view name) const;
  absl::StatusOr<File> FollowToFile(string_view name) const;

  absl::StatusOr<std::string> ReadLink(string_view path) const;

  // More than `max_entries` is ResourceExhausted.
  absl::StatusOr<std::vector<DirEntry>> List(string_view path, size_t max_entries) const;

  Filesystem filesystem() const;
  int fd() const { return fd_.get(); }
  const std::string& path() const { return path_; }

 private:
  Dir(Fd fd, std::string path) : fd_(std::move(fd)), path_(std::move(path)) {}

  absl::StatusOr<Fd> Resolve(string_view path, int flags) const;
  absl::StatusOr<Fd> Follow(string_view name, int flags) const;
  std::string FullPath(string_view path) const;

  Fd fd_;
  std::string path_;  // For messages only.
};

}  // namespace cpulens
