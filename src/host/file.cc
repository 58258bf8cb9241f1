#include "host/file.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <array>
#include <cerrno>

#include "host/problem.h"

namespace cpulens {
namespace {

absl::Status NotRegular(string_view name) {
  return absl::FailedPreconditionError(absl::StrCat(Sanitize(name, 1024), " is not a regular file"));
}

bool IsKernelInterface(int64_t filesystem) {
  return filesystem == PROC_SUPER_MAGIC || filesystem == SYSFS_MAGIC || filesystem == DEBUGFS_MAGIC ||
         filesystem == TRACEFS_MAGIC || filesystem == SECURITYFS_MAGIC || filesystem == CGROUP_SUPER_MAGIC ||
         filesystem == CGROUP2_SUPER_MAGIC;
}

FileIdentity IdentityOf(const struct stat& info) {
  // Wraps rather than overflows: a FUSE server can claim any time.
  const uint64_t changed = static_cast<uint64_t>(info.st_ctim.tv_sec) * 1'000'000'000 + info.st_ctim.tv_nsec;
  return {info.st_dev, info.st_ino, static_cast<uint64_t>(info.st_size), static_cast<int64_t>(changed)};
}

}  // namespace

bool WriteAll(const Fd& file, string_view text) {
  while (!text.empty()) {
    const ssize_t written = ::write(file.get(), text.data(), text.size());
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return false;
    text.remove_prefix(written);
  }
  return true;
}

absl::StatusOr<File> File::FromPathFd(const Fd& path_fd, string_view name) {
  struct stat info {};
  struct statfs filesystem {};
  if (::fstat(path_fd.get(), &info) != 0) return ErrnoError(errno, "examine", name);
  if (!S_ISREG(info.st_mode)) return NotRegular(name);
  if (::fstatfs(path_fd.get(), &filesystem) != 0) return ErrnoError(errno, "examine", name);
  if (IsKernelInterface(filesystem.f_type)) return NotRegular(name);

  Fd fd(::open(absl::StrCat("/proc/self/fd/", path_fd.get()).c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  if (!fd.valid()) return ErrnoError(errno, "open", name);
  FileIdentity identity = IdentityOf(info);
  // Each overlay mount has a device number of its own, but passes on the layer's inode and its change time,
  // which a container cannot set.
  if (filesystem.f_type == OVERLAYFS_SUPER_MAGIC) identity.device = 0;
  return File(std::move(fd), name, identity, info.st_uid);
}

absl::StatusOr<File> File::FromOpenFd(Fd fd, string_view name) {
  struct stat info {};
  if (::fstat(fd.get(), &info) != 0) return ErrnoError(errno, "examine", name);
  if (!S_ISREG(info.st_mode)) return NotRegular(name);
  return File(std::move(fd), name, IdentityOf(info), info.st_uid);
}

absl::StatusOr<std::string> File::ReadAll(size_t max_bytes) const {
  std::string content;
  if (size() <= max_bytes) content.reserve(size());
  std::array<char, 16384> buffer;  // NOLINT(*-member-init): pread fills it.
  // Files of the kernel report no size, so the bound is checked while reading too.
  while (size() <= max_bytes && content.size() <= max_bytes) {
    const ssize_t got = ::pread(fd_.get(), buffer.data(), buffer.size(), static_cast<off_t>(content.size()));
    if (got == 0) return content;
    if (got < 0 && errno != EINTR) return ErrnoError(errno, "read", name_);
    if (got > 0) content.append(buffer.data(), got);
  }
  return absl::ResourceExhaustedError(absl::StrCat(Sanitize(name_, 1024), " is larger than ", max_bytes, " bytes"));
}

absl::StatusOr<std::string> File::ReadAt(uint64_t offset, size_t bytes) const {
  const auto truncated = [&] { return absl::DataLossError(absl::StrCat(Sanitize(name_, 1024), " is truncated")); };
  if (!Holds(offset, bytes)) return truncated();
  std::string content(bytes, '\0');
  for (size_t done = 0; done < bytes;) {
    const ssize_t got = ::pread(fd_.get(), &content[done], bytes - done, static_cast<off_t>(offset + done));
    if (got == 0) return truncated();
    if (got < 0 && errno != EINTR) return ErrnoError(errno, "read", name_);
    if (got > 0) done += got;
  }
  return content;
}

}  // namespace cpulens
