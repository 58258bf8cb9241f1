#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <optional>
#include <string>

#include "process/elf.h"
#include "process/go_build_info.h"

namespace cpulens {

// What a file is taken for, which decides what is looked for in it.
enum class BinaryRole { kExecutable, kLibjvm, kLibj9vm, kCoreclr, kLibrary, kBeam, kNginx };

struct Binary {
  std::string runtime;  // The runtime that is in this file, if any.
  std::string version;  // As written in the file.
  std::string libuv_version;
  std::optional<GoBuildInfo> go;
  std::map<std::string, int> traits;
};

absl::StatusOr<Binary> ExamineBinary(const File& file, BinaryRole role, const Heartbeat& heartbeat);

// Examines each file once, however many containers share it.
class BinaryCache {
 public:
  explicit BinaryCache(Heartbeat heartbeat) : heartbeat_(std::move(heartbeat)) {}

  absl::StatusOr<Binary> Examine(const File& file, BinaryRole role);
  uint64_t files_read() const { return files_read_; }

 private:
  struct Entry {
    absl::StatusOr<Binary> binary;
    uint64_t last_used = 0;
  };
  Heartbeat heartbeat_;
  std::map<std::pair<FileIdentity, BinaryRole>, Entry> entries_;
  uint64_t uses_ = 0;
  uint64_t files_read_ = 0;
};

}  // namespace cpulens
