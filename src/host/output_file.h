#pragma once

#include <absl/status/statusor.h>

#include <string>

#include "host/file.h"
#include "host/text.h"

namespace cpulens {

// A file or pipe that a person names for a result. It is opened while the caller's rights last and written later, and a
// write that finds no room leaves what it held.
class OutputFile {
 public:
  static absl::StatusOr<OutputFile> Open(const std::string& path);

  absl::Status Replace(string_view text) const;

 private:
  OutputFile(std::string path, Fd file) : path_(std::move(path)), file_(std::move(file)) {}

  std::string path_;
  Fd file_;
};

}  // namespace cpulens
