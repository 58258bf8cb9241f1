#pragma once

#include <string>
#include <vector>

namespace cpulens {

inline constexpr size_t kMaxPools = 24;  // Reported for one container.

// The threads of one name in one process, or the children of one name under one parent.
struct Pool {
  enum class Kind { kThreads, kProcesses };

  // A detected runtime whose processes have the pool, or are the pool.
  struct Owner {
    std::string runtime;
    int pid = 0;
    bool operator==(const Owner&) const = default;
  };

  std::string name;  // A container's text, cleaned, with each number folded to N.
  Kind kind = Kind::kThreads;
  int size = 0;
  int copies = 1;          // How many processes have a pool of this name. The rest of the fields are the largest one's.
  bool unnamed = false;    // Threads that keep their process's name: the main thread, and any mix of others.
  bool piecemeal = false;  // Processes that were not started together.
  bool busy = false;       // Most of its members run. Looked at only while the container is throttled.
  int stated = 0;          // The largest count up to `size` that its options or variables give; 0 for none.
  std::string maker;       // The id of the library or process manager that makes it, if that is known.
  std::vector<Owner> owners;
  int holder = 0;  // The process that has the threads or the children.
  bool operator==(const Pool&) const = default;
};

inline const char* Name(Pool::Kind kind) { return kind == Pool::Kind::kThreads ? "threads" : "processes"; }

}  // namespace cpulens
