#include "host/dir.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <array>
#include <cerrno>
#include <climits>

#include "host/problem.h"
#include "host/status_macros.h"

namespace cpulens {
namespace {

std::optional<std::string> ReadLinkAt(int dir_fd, const std::string& name) {
  std::array<char, PATH_MAX> target;  // NOLINT(*-member-init): readlinkat fills it.
  const ssize_t length = ::readlinkat(dir_fd, name.c_str(), target.data(), target.size());
  if (length < 0) return std::nullopt;
  return std::string(target.data(), length);
}

// Opens `path` as if `root_fd` were the root, one component at a time. The kernel follows no link here, and ".."
// returns to a directory that is still held open, so a concurrent rename cannot lead out either. Sets errno on failure.
// openat2 with RESOLVE_IN_ROOT does the same, but it needs Linux 5.6, and the readers' seccomp filter has to deny it.
int OpenStepwise(int root_fd, std::string path, int flags) {
  constexpr int kMaxLinks = 40;
  constexpr size_t kMaxDepth = 256;
  std::vector<Fd> stack;
  const auto top = [&] { return stack.empty() ? root_fd : stack.back().get(); };
  const auto fail = [&](int error) {
    stack.clear();
    errno = error;
    return -1;
  };
  for (int links = 0; !path.empty();) {
    string_view rest = path;
    const std::string name(TakeUntil(rest, '/'));
    path = std::string(rest);
    if (name == ".." && !stack.empty()) stack.pop_back();
    if (name.empty() || name == "." || name == "..") continue;
    if (const auto target = ReadLinkAt(top(), name)) {
      if (++links > kMaxLinks) return fail(ELOOP);
      if (target->starts_with('/')) stack.clear();
      path = path.empty() ? *target : absl::StrCat(*target, "/", path);
      continue;
    }
    if (path.empty()) return ::openat(top(), name.c_str(), flags | O_NOFOLLOW);
    if (stack.size() == kMaxDepth) return fail(ENAMETOOLONG);
    Fd next(::openat(top(), name.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (!next.valid()) return fail(errno);
    stack.push_back(std::move(next));
  }
  return ::openat(top(), ".", flags);
}

}  // namespace

absl::StatusOr<Dir> Dir::Open(const std::string& path) {
  Fd fd(::open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!fd.valid()) return ErrnoError(errno, "open the directory", path);
  return Dir(std::move(fd), path);
}

std::string Dir::FullPath(string_view path) const {
  return absl::StrCat(absl::StripSuffix(path_, "/"), "/", absl::StripPrefix(path, "/"));
}

absl::StatusOr<Fd> Dir::Resolve(string_view path, int flags) const {
  const int fd = OpenStepwise(fd_.get(), std::string(path), flags | O_CLOEXEC);
  const int error = errno;
  if (fd < 0) return ErrnoError(error, "open", FullPath(path));
  return Fd(fd);
}

absl::StatusOr<Fd> Dir::Follow(string_view name, int flags) const {
  if (filesystem() != Filesystem::kProc) return Resolve(name, flags);
  const int fd = ::openat(fd_.get(), std::string(name).c_str(), flags | O_CLOEXEC);
  const int error = errno;
  if (fd < 0) return ErrnoError(error, "open", FullPath(name));
  return Fd(fd);
}

absl::StatusOr<Dir> Dir::Subdir(string_view path) const {
  ASSIGN_OR_RETURN(auto fd, Resolve(path, O_PATH | O_DIRECTORY));
  return Dir(std::move(fd), FullPath(path));
}

absl::StatusOr<File> Dir::OpenFile(string_view path) const {
  ASSIGN_OR_RETURN(auto fd, Resolve(path, O_RDONLY | O_NONBLOCK | O_NOCTTY));
  return File::FromOpenFd(std::move(fd), FullPath(path));
}

absl::StatusOr<std::string> Dir::Read(string_view path, size_t max_bytes) const {
  ASSIGN_OR_RETURN(const auto file, OpenFile(path));
  return file.ReadAll(max_bytes);
}

absl::StatusOr<File> Dir::OpenUntrusted(string_view path) const {
  ASSIGN_OR_RETURN(const auto fd, Resolve(path, O_PATH));
  auto file = File::FromPathFd(fd, FullPath(path));
  // A bare chroot has no /proc to reopen it through. The file has passed its examination by now.
  return absl::IsNotFound(file.status()) && ::access("/proc/self/fd", F_OK) != 0 ? OpenFile(path) : std::move(file);
}

absl::StatusOr<Dir> Dir::FollowToDir(string_view name) const {
  ASSIGN_OR_RETURN(auto fd, Follow(name, O_PATH | O_DIRECTORY));
  return Dir(std::move(fd), FullPath(name));
}

absl::StatusOr<File> Dir::FollowToFile(string_view name) const {
  ASSIGN_OR_RETURN(const auto fd, Follow(name, O_PATH));
  return File::FromPathFd(fd, FullPath(name));
}

absl::StatusOr<std::string> Dir::ReadLink(string_view path) const {
  ASSIGN_OR_RETURN(const Fd parent, DirName(path).empty() ? Fd() : Resolve(DirName(path), O_PATH | O_DIRECTORY));
  auto target = ReadLinkAt(parent.valid() ? parent.get() : fd_.get(), std::string(BaseName(path)));
  const int error = errno;
  if (!target) return ErrnoError(error, "read the link", FullPath(path));
  return *std::move(target);
}

absl::StatusOr<std::vector<DirEntry>> Dir::List(string_view path, size_t max_entries) const {
  ASSIGN_OR_RETURN(const auto fd, Resolve(path, O_RDONLY | O_DIRECTORY | O_NONBLOCK));
  std::vector<DirEntry> entries;
  alignas(dirent64) std::array<char, 16384> buffer;  // NOLINT(*-member-init): getdents64 fills it.
  while (true) {
    const ssize_t got = ::getdents64(fd.get(), buffer.data(), buffer.size());
    const int error = errno;
    if (got < 0) return ErrnoError(error, "list", FullPath(path));
    if (got == 0) return entries;
    for (ssize_t at = 0; at < got;) {
      const auto* entry = reinterpret_cast<const dirent64*>(&buffer[at]);
      at += entry->d_reclen;
      const string_view name = static_cast<const char*>(entry->d_name);
      if (name == "." || name == "..") continue;
      if (entries.size() == max_entries) {
        return absl::ResourceExhaustedError(
            absl::StrCat(Sanitize(FullPath(path), 1024), " has more than ", max_entries, " entries"));
      }
      struct stat info {};
      const bool is_directory =
          entry->d_type == DT_DIR ||
          (entry->d_type == DT_UNKNOWN && ::fstatat(fd.get(), name.data(), &info, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISDIR(info.st_mode));
      entries.push_back({std::string(name), is_directory});
    }
  }
}

Filesystem Dir::filesystem() const {
  struct statfs info {};
  if (::fstatfs(fd_.get(), &info) != 0) return Filesystem::kOther;
  if (info.f_type == PROC_SUPER_MAGIC) return Filesystem::kProc;
  if (info.f_type == CGROUP_SUPER_MAGIC || info.f_type == CGROUP2_SUPER_MAGIC) return Filesystem::kCgroup;
  return Filesystem::kOther;
}

}  // namespace cpulens
