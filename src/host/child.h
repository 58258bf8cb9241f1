// Other programs, found on the PATH. Each ends with the thread that started it.
#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/file.h"

namespace cpulens {

bool IsOnPath(string_view program);

class Child {
 public:
  // A child in the background has no input, and a process group of its own that is killed with it.
  enum class Place { kBackground, kTerminal };
  static absl::StatusOr<std::unique_ptr<Child>> Start(std::vector<std::string> command, Place place);

  ~Child();  // Kills it.
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  // Pipes.
  const Fd& output() const { return output_; }
  const Fd& messages() const { return messages_; }

  std::optional<int> ExitStatus() const;  // As a shell gives it. Nothing while it runs.

  // Has a process that shares its output end with it, and with this process however that ends.
  // REQUIRES: it is on the terminal, and nothing reads its output.
  void TakeAlong(int descendant) const;

 private:
  Child() = default;

  int pid_ = 0;
  Place place_ = Place::kBackground;
  Fd output_;
  Fd messages_;
  Fd its_output_;  // The other end of `output_`, on the terminal.
};

// Appends what a pipe has, and waits if that is nothing. Returns false at its end.
bool ReadSome(const Fd& pipe, std::string& text);

struct ChildOutput {
  int status = 0;
  std::string output;
  std::string messages;  // The first of them.
};

// DeadlineExceeded after `timeout`, and OutOfRange for more than `max_bytes` of output.
absl::StatusOr<ChildOutput> RunToEnd(std::vector<std::string> command, absl::Duration timeout, size_t max_bytes);

}  // namespace cpulens
