// File descriptors, and the regular files behind them.
#pragma once

#include <absl/status/statusor.h>
#include <unistd.h>

#include <compare>
#include <cstdint>
#include <string>
#include <utility>

#include "host/text.h"

namespace cpulens {

// Owns a file descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    if (this != &other) {
      Close();
      fd_ = std::exchange(other.fd_, -1);
    }
    return *this;
  }
  ~Fd() { Close(); }

  int get() const { return fd_; }
  bool valid() const { return fd_ >= 0; }
  void Close() {
    if (fd_ >= 0) ::close(std::exchange(fd_, -1));
  }

 private:
  int fd_ = -1;
};

// If it fails, errno says why.
bool WriteAll(const Fd& file, string_view text);

// Equal for two handles on the same unchanged content, also through the overlay mounts of different containers.
struct FileIdentity {
  uint64_t device = 0;
  uint64_t inode = 0;
  uint64_t size = 0;
  int64_t changed_ns = 0;
  auto operator<=>(const FileIdentity&) const = default;  // NOLINT(modernize-use-nullptr): no pointer here.
};

// An open regular file. Reads use pread, so a file that shrinks gives a short read and no signal.
class File {
 public:
  // Opens for reading what the O_PATH descriptor `path_fd` points at. Refuses anything but a regular file on a
  // filesystem that stores data: opening a device or reading /proc/kmsg has effects.
  static absl::StatusOr<File> FromPathFd(const Fd& path_fd, string_view name);

  // For a descriptor that is already open for reading. Refuses anything but a regular file.
  static absl::StatusOr<File> FromOpenFd(Fd fd, string_view name);

  // The whole content. More than `max_bytes` is ResourceExhausted, never a short answer.
  absl::StatusOr<std::string> ReadAll(size_t max_bytes) const;

  // Exactly `bytes` bytes; DataLoss if the file ends before.
  absl::StatusOr<std::string> ReadAt(uint64_t offset, size_t bytes) const;

  uint64_t size() const { return identity_.size; }
  bool Holds(uint64_t offset, uint64_t bytes) const { return offset <= size() && bytes <= size() - offset; }
  bool is_own() const { return owner_ == ::geteuid(); }
  const FileIdentity& identity() const { return identity_; }
  int fd() const { return fd_.get(); }
  Fd TakeFd() && { return std::move(fd_); }

 private:
  File(Fd fd, string_view name, FileIdentity identity, uid_t owner)
      : fd_(std::move(fd)), name_(name), identity_(identity), owner_(owner) {}

  Fd fd_;
  std::string name_;
  FileIdentity identity_;
  uid_t owner_;
};

}  // namespace cpulens
