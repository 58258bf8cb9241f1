#pragma once

#include <absl/status/statusor.h>

#include <atomic>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "host/child.h"

namespace cpulens {

// A `kubectl proxy`, which adds the user's credentials to each request. Its socket has no name once it listens, so no
// other user can reach it and nothing is left behind.
class KubectlProxy {
 public:
  // `kubectl` is the program with its options.
  static absl::StatusOr<std::unique_ptr<KubectlProxy>> Start(const std::vector<std::string>& kubectl);
  ~KubectlProxy();

  std::string socket_path() const { return absl::StrCat("/proc/self/fd/", socket_.get()); }

  // Until then its messages are passed on, since they may tell the user how to log in. Later ones repeat errors.
  void NoteLoggedIn() { logged_in_ = true; }
  bool logged_in() const { return logged_in_; }

 private:
  KubectlProxy(std::unique_ptr<Child> child, Fd socket);
  void PassOnMessages();

  std::unique_ptr<Child> child_;
  const Fd socket_;
  const Fd stop_;
  std::atomic<bool> logged_in_ = false;
  std::thread relay_;
};

}  // namespace cpulens
