#include "sources/cluster/saved_folder.h"

#include <fcntl.h>

#include <cerrno>
#include <filesystem>

#include "host/file.h"
#include "host/log.h"
#include "host/problem.h"

namespace cpulens {

absl::StatusOr<SavedFolder> SavedFolder::Open(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (fs::create_directories(path, error)) fs::permissions(path, fs::perms::owner_all, error);
  if (error) return ErrnoError(error.value(), "make the folder", path);
  if (::access(path.c_str(), R_OK | W_OK | X_OK) != 0) return ErrnoError(errno, "write to", path);
  if (!fs::is_empty(path, error))
    return absl::AlreadyExistsError(absl::StrCat("--save needs a new or empty folder, and ", path, " is not empty"));
  return SavedFolder(path);
}

void SavedFolder::Write(const std::string& name, string_view text) {
  const std::string path = absl::StrCat(path_, "/", name);
  const Fd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file.valid() || !WriteAll(file, text)) status_.Update(ErrnoError(errno, "write", path));
}

void SavedFolder::Add(const std::string& node, string_view recording) {
  constexpr size_t kMaxName = 230;  // A node's name can be too long for a file's.
  const bool fits = node.size() <= kMaxName && !absl::StrContains(node, '/');
  const std::string name = fits ? node : absl::StrCat(BaseName(node).substr(0, kMaxName), "_", recordings_);
  Write(absl::StrCat("node-", name, ".json"), recording);
  ++recordings_;
}

absl::Status SavedFolder::Finish(const RecordingIndex& index) {
  if (recordings_ == 0) return absl::OkStatus();
  Write("00-index.json", EncodeIndex(index));
  if (status_.ok()) Log("the recordings are saved in " + path_);
  return status_;
}

}  // namespace cpulens
