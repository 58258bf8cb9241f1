#pragma once

#include <absl/status/statusor.h>

#include <string>

#include "host/dir.h"

namespace cpulens {

// Shared by the ControlFiles of one tree.
struct ControlFilePool {
  size_t spare_descriptors = 0;  // How many more files may stay open.
  std::string buffer;
  bool on_cgroupfs = false;  // Else a recorded node, which can hold links and any kind of file.
  bool keeping = false;      // What is read now is read at every rescan, so its descriptor is kept.
};

// A cgroup file that is read again and again. Keeping descriptors open saves 36% of the agent's CPU time at rest. Each
// holds a page of kernel memory, so only those stay open that every rescan reads.
class ControlFile {
 public:
  explicit ControlFile(ControlFilePool& pool) : pool_(pool) {}
  ControlFile(const ControlFile&) = delete;
  ControlFile& operator=(const ControlFile&) = delete;
  ~ControlFile() { Release(); }

  enum class Kind {
    kValue,       // At most a page, which the kernel hands over in one read.
    kRareValue,   // Read too seldom to be worth a descriptor.
    kList,        // Of any length.
    kCachedList,  // v1's cgroup.procs, whose content an open descriptor caches for a second.
  };

  // The content, valid until the next read from the pool. Empty if the file does not exist.
  absl::StatusOr<string_view> Read(const Dir& hierarchy, string_view directory, string_view name,
                                   Kind kind = Kind::kValue);

  void Release();

 private:
  ControlFilePool& pool_;
  Fd fd_;
};

}  // namespace cpulens
