#include <absl/strings/str_cat.h>
#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <set>

#include "host/file.h"
#include "host/problem.h"
#include "kube/objects.h"

namespace cpulens {
namespace {

constexpr size_t kMostObjectFileBytes = size_t{1} << 30;

absl::StatusOr<std::vector<std::string>> ListObjectFiles(const std::string& directory) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (fs::is_regular_file(directory, error)) return std::vector{directory};
  std::vector<std::string> files;
  for (fs::recursive_directory_iterator entry(directory, error), end; !error && entry != end; entry.increment(error)) {
    // Dot files are an editor's or a file manager's, and a ConfigMap volume keeps its copies under one.
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (std::error_code ignored; !entry->is_directory(ignored)) {
      files.push_back(entry->path());
    }
  }
  if (error) return ErrnoError(error.value(), "list", directory);
  if (files.empty()) return absl::NotFoundError(absl::StrCat(directory, " has no files"));
  std::sort(files.begin(), files.end());
  return files;
}

absl::Status ReadObjectFile(const std::string& path, Cluster& cluster) {
  Fd fd(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  if (!fd.valid()) return ErrnoError(errno, "open", path);
  const auto file = File::FromOpenFd(std::move(fd), path);
  const auto bytes = file.ok() ? file->ReadAll(kMostObjectFileBytes) : file.status();
  if (!bytes.ok()) return bytes.status();
  const absl::Status status = ParseObjects(*bytes, cluster);
  return status.ok() ? status : absl::DataLossError(absl::StrCat("cannot use ", path, ": ", status.message()));
}

}  // namespace

absl::StatusOr<Cluster> ReadObjectFiles(const std::string& directory) {
  const auto files = ListObjectFiles(directory);
  if (!files.ok()) return files.status();
  Cluster cluster;
  for (const std::string& path : *files) {
    if (auto status = ReadObjectFile(path, cluster); !status.ok()) return status;
  }
  // A pod that is in two files must not be counted twice.
  std::set<std::string> seen;
  std::erase_if(cluster.pods, [&](const Pod& pod) {
    return !seen.insert(absl::StrCat(pod.pod_namespace, "/", pod.name, "/", pod.uid)).second;
  });
  return cluster;
}

}  // namespace cpulens
