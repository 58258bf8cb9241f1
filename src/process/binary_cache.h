#pragma once

#include <absl/status/statusor.h>

#include <any>
#include <map>
#include <optional>

#include "runtimes/process_view.h"

namespace cpulens {

// A file that may be examined several times. Its tables are read once, and all examinations share one byte budget.
struct Binary {
  explicit Binary(File opened) : file(std::move(opened)) {}
  Binary(const Binary&) = delete;
  Binary& operator=(const Binary&) = delete;

  File file;
  std::optional<absl::StatusOr<Elf>> elf;  // Points at `file`.
};

// Runs each examination once on each file, however many containers share it.
class BinaryCache {
 public:
  explicit BinaryCache(Heartbeat heartbeat) : heartbeat_(std::move(heartbeat)) {}

  // `binary` must not outlive the cache.
  absl::StatusOr<std::any> Examine(Binary& binary, const Examination& examination);

 private:
  struct Entry {
    std::map<decltype(Examination::key), absl::StatusOr<std::any>> results;
    uint64_t last_used = 0;
  };
  Entry& EntryFor(const FileIdentity& file);

  Heartbeat heartbeat_;
  std::map<FileIdentity, Entry> entries_;
  uint64_t uses_ = 0;
};

}  // namespace cpulens
