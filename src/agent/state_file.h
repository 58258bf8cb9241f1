#pragma once

#include <optional>
#include <string>

#include "agent/stored.h"
#include "host/file.h"

namespace cpulens {

// state.json and load.json in --state-dir. Any number of processes may read them; the one that holds state.lock writes.
// Every failure is logged, once, and none is fatal.
class StateFile {
 public:
  StateFile(std::string directory, std::string boot_id)
      : directory_(std::move(directory)), boot_id_(std::move(boot_id)) {}

  // Changes nothing on disk. Empty if there is no usable file.
  StoredContainers Read(bool complain) const;
  StoredLoad ReadLoad() const;

  // Tries to become the writer. On success, returns what the last writer left, having set an unusable file aside.
  std::optional<StoredContainers> TakeOver();

  // Each replaces its file atomically. After a failure this is no longer the writer. REQUIRES: is_writer().
  void Write(const std::vector<std::string>& containers) { Replace(kStateName, EncodeState(boot_id_, containers)); }
  void WriteLoad(const StoredLoad& load) { Replace(kLoadName, EncodeLoad(boot_id_, load)); }

  bool is_writer() const { return lock_.valid(); }
  bool ok() const { return !failing_; }  // Waiting for another agent's lock is no failure.

 private:
  static constexpr const char* kStateName = "state.json";
  static constexpr const char* kLoadName = "load.json";

  absl::StatusOr<std::string> ReadText(const char* name) const;
  absl::StatusOr<StoredContainers> Load() const;
  void Replace(const char* name, const std::string& text);
  void Fail(const absl::Status& status);
  std::string PathOf(const char* name) const { return directory_ + "/" + name; }

  std::string directory_;
  std::string boot_id_;
  Fd lock_;
  bool failing_ = false;
};

}  // namespace cpulens
