#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <vector>

#include "host/file.h"

namespace cpulens {

// Reads long stretches of another's file, and leaves the page cache as it found it. Cached pages count against the
// memory limit of whoever brought them in, and those that were there before are their owner's to keep.
class TracelessReader {
 public:
  explicit TracelessReader(const File& file);  // `file` must outlive the reader.
  TracelessReader(const TracelessReader&) = delete;
  TracelessReader& operator=(const TracelessReader&) = delete;
  ~TracelessReader() { GiveBack(); }

  // As File::ReadAt. The pages of a short read stay.
  absl::StatusOr<std::string> ReadAt(uint64_t offset, size_t bytes);

 private:
  absl::StatusOr<std::string> ReadPastCache(uint64_t offset, size_t bytes) const;
  void BeginStretch(uint64_t first_page);
  void GiveBack();

  const File& file_;
  const uint64_t page_bytes_;

  // The stretch that is being read, in pages.
  uint64_t first_ = 0;
  uint64_t read_ = 0;
  uint64_t given_back_ = 0;
  std::vector<unsigned char> was_cached_;  // From `first_` on, before any of it was read.
};

}  // namespace cpulens
