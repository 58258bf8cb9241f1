#pragma once

#include <string>

#include "model/quantity.h"

namespace cpulens {

// The CPU time that one library's workers burn while they wait for work, in all of a container's processes. The figures
// are rounded down coarsely, so that they seldom change.
struct Spin {
  std::string spinner;  // Its id in runtimes/spinners.cc.
  int workers = 0;
  Millicpus cpus = 0;
  int percent = 0;  // Of the CPU time of their processes.
  bool since_start = false;
  bool overridden = false;  // A variable that beats the usual one is set.
  bool operator==(const Spin&) const = default;
};

}  // namespace cpulens
