#pragma once

#include <absl/status/statusor.h>

#include <string>

#include "model/recording.h"

namespace cpulens {

// The folder of --save, which only its owner can read.
class SavedFolder {
 public:
  static absl::StatusOr<SavedFolder> Open(const std::string& path);  // It must be new or empty.

  void Add(const std::string& node, string_view recording);
  absl::Status Finish(const RecordingIndex& index);  // With the first failure to write.

 private:
  explicit SavedFolder(std::string path) : path_(std::move(path)) {}
  void Write(const std::string& name, string_view text);

  std::string path_;
  size_t recordings_ = 0;
  absl::Status status_;
};

}  // namespace cpulens
