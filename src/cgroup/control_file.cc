#include "cgroup/control_file.h"

#include <fcntl.h>

#include <cerrno>

#include "host/problem.h"
#include "host/status_macros.h"

namespace cpulens {
namespace {

constexpr size_t kMaxValueBytes = 16 << 10;
constexpr size_t kMaxListBytes = 4 << 20;  // Half a million pids.

absl::StatusOr<string_view> ReadControlFile(int fd, string_view name, bool list, std::string& buffer) {
  size_t filled = 0;
  while (true) {
    if (buffer.size() < filled + kMaxValueBytes) buffer.resize(filled + kMaxValueBytes);
    const ssize_t got = ::pread(fd, &buffer[filled], kMaxValueBytes, static_cast<off_t>(filled));
    if (got < 0) return ErrnoError(errno, "read", name);
    filled += got;
    if (filled >= (list ? kMaxListBytes : kMaxValueBytes)) return absl::ResourceExhaustedError("too large");
    // The kernel fills a page with whole lines, so a read that is far from a page is the last one.
    if (!list || got < 2048) return string_view(buffer).substr(0, filled);
  }
}

absl::StatusOr<Fd> OpenControlFile(const Dir& hierarchy, const std::string& path, bool on_cgroupfs) {
  // cgroupfs has no links or special files to guard against.
  if (on_cgroupfs) {
    Fd fd(::openat(hierarchy.fd(), &path[1], O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC));
    if (fd.valid()) return fd;
    const int error = errno;
    return ErrnoError(error, "open", hierarchy.path() + path);
  }
  ASSIGN_OR_RETURN(auto file, hierarchy.OpenFile(path));
  return std::move(file).TakeFd();
}

}  // namespace

absl::StatusOr<string_view> ControlFile::Read(const Dir& hierarchy, string_view directory, string_view name,
                                              Kind kind) {
  const bool list = kind == Kind::kList || kind == Kind::kCachedList;
  if (fd_.valid()) {
    auto content = ReadControlFile(fd_.get(), name, list, pool_.buffer);
    if (content.ok()) return content;
    Release();  // The controller may have been turned off and on again.
  }
  auto file = OpenControlFile(hierarchy, absl::StrCat(directory, "/", name), pool_.on_cgroupfs);
  auto content = file.ok() ? ReadControlFile(file->get(), name, list, pool_.buffer) : file.status();
  if (absl::IsNotFound(content.status())) return string_view();
  if (content.ok() && (kind == Kind::kValue || kind == Kind::kList) && pool_.keeping && pool_.spare_descriptors > 0) {
    --pool_.spare_descriptors;
    fd_ = *std::move(file);
  }
  return content;
}

void ControlFile::Release() {
  if (fd_.valid()) ++pool_.spare_descriptors;
  fd_.Close();
}

}  // namespace cpulens
