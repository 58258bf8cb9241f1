// A file of JSON lines that grows by what has changed, and is written anew once that has made it half as large again.
// Each write is a gzip member, so zcat shows it.
#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include <optional>
#include <string>

#include "host/file.h"
#include "model/json_io.h"

namespace cpulens {

// A line that is compressed already, so that it is small in memory too.
std::string PackLine(const std::string& line);
std::string UnpackLine(string_view packed);

// Hands on each whole line, and returns whether that was all there is. It stops after 256 MiB of text.
bool ForEachLine(string_view bytes, absl::FunctionRef<void(string_view)> take);

class JournalWriter {
 public:
  explicit JournalWriter(const Fd& file) : file_(file) {}

  void Add(absl::FunctionRef<void(JsonOut)> write);
  void AddPacked(string_view packed);
  int Flush();  // The errno of the first failure, or 0.
  size_t bytes() const { return bytes_; }

 private:
  void Write(string_view member);

  const Fd& file_;
  std::string lines_;
  size_t bytes_ = 0;
  int error_ = 0;
};

// Replaces the file atomically. Returns errno, or 0.
int ReplaceFile(const std::string& path, absl::FunctionRef<int(const Fd&)> write);

class Journal {
 public:
  // `whole`: the file is new, so everything has to be added, beginning with the header.
  using Content = absl::FunctionRef<void(bool whole, JournalWriter&)>;

  explicit Journal(std::string path) : path_(std::move(path)) {}

  // Returns errno, or 0. After a failure the file is as it was. `content` may be called twice; the last call counts.
  int Save(Content content);

  void Invalidate() { size_.reset(); }  // The next Save writes it whole.

 private:
  int Rewrite(Content content);

  const std::string path_;
  std::optional<size_t> size_;  // As this writer left it.
  size_t rewrite_at_ = 0;
};

}  // namespace cpulens
