#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "support/files.h"

namespace cpulens::test {

// Only a test that is going to fail waits this long.
inline constexpr std::chrono::seconds kTimeout{60};

// Polls until `condition` holds, and says whether it did.
bool Eventually(const std::function<bool()>& condition, std::chrono::milliseconds timeout = kTimeout);

struct Launching {
  std::vector<std::string> env;    // "NAME=value", added to an environment that has only PATH.
  std::function<void()> in_child;  // Runs between fork and exec.
};

// A child in a process group of its own, whose output goes to files. The group is killed with this object.
class Child {
 public:
  explicit Child(const std::vector<std::string>& argv, const Launching& how = {});
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  pid_t pid() const { return pid_; }
  std::string out() const { return ReadFile(output_ / "out"); }
  std::string err() const { return ReadFile(output_ / "err"); }

  // The exit status, 128 plus a signal, or -1 if it is still running when the patience is over.
  int Wait(std::chrono::milliseconds timeout = kTimeout);

 private:
  TempDir output_;
  pid_t pid_ = 0;
  int status_ = -1;
};

struct Finished {
  int status = -1;
  std::string out;
  std::string err;
};
Finished Run(const std::vector<std::string>& argv, const Launching& how = {},
             std::chrono::milliseconds timeout = kTimeout);

// The binary under test: $CPULENS, or the one of this build.
std::string CpulensPath();
Finished RunCpulens(std::vector<std::string> args, const Launching& how = {});

}  // namespace cpulens::test
