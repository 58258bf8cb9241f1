#include "host/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <optional>

#include "host/problem.h"

namespace cpulens {
namespace {

// These two return an errno, or 0.

// Nothing where no new file can take the old one's place: the folder or the owner is not ours, or it has other names.
std::optional<int> ReplaceByRename(const std::string& path, const struct stat& old, string_view text) {
  std::error_code unresolved;
  const std::filesystem::path target = std::filesystem::canonical(path, unresolved);
  if (unresolved || old.st_nlink != 1) return std::nullopt;
  std::string draft = target.parent_path() / ".cpulens-XXXXXX";
  const Fd file(::mkostemp(draft.data(), O_CLOEXEC));
  if (!file.valid()) return std::nullopt;
  std::optional<int> result;
  if (::fchown(file.get(), old.st_uid, old.st_gid) == 0 && ::fchmod(file.get(), old.st_mode & ALLPERMS) == 0) {
    if (!WriteAll(file, text) || ::fsync(file.get()) != 0) {
      result = errno;
    } else if (std::rename(draft.c_str(), target.c_str()) == 0) {
      return 0;
    }
  }
  ::unlink(draft.c_str());
  return result;
}

// Takes the room first.
int ReplaceInPlace(const Fd& file, const struct stat& old, string_view text) {
  const auto size = static_cast<off_t>(text.size());
  const int no_room = size > old.st_size ? ::posix_fallocate(file.get(), old.st_size, size - old.st_size) : 0;
  if (no_room != 0) return ::ftruncate(file.get(), old.st_size) == 0 ? no_room : errno;
  return WriteAll(file, text) && ::ftruncate(file.get(), size) == 0 ? 0 : errno;
}

}  // namespace

absl::StatusOr<OutputFile> OutputFile::Open(const std::string& path) {
  Fd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_NOCTTY | O_CLOEXEC, 0666));
  if (!file.valid()) return ErrnoError(errno, "write", path);
  return OutputFile(path, std::move(file));
}

absl::Status OutputFile::Replace(string_view text) const {
  struct stat old {};
  int error = 0;
  if (::fstat(file_.get(), &old) != 0 || !S_ISREG(old.st_mode)) {
    error = WriteAll(file_, text) ? 0 : errno;
  } else {
    // An empty file has nothing to lose, and may be one that the caller holds open as its standard output.
    const std::optional<int> renamed = old.st_size > 0 ? ReplaceByRename(path_, old, text) : std::nullopt;
    error = renamed ? *renamed : ReplaceInPlace(file_, old, text);
  }
  return error == 0 ? absl::OkStatus() : ErrnoError(error, "write", path_);
}

}  // namespace cpulens
