#pragma once

#include <map>
#include <string>

namespace cpulens::test {

// By name, with its dashes. A switch has an empty value.
using Flags = std::map<std::string, std::string>;

// What the binary can be pointed at: live cgroups, a recording, or made-up files.
class Node {
 public:
  virtual ~Node() = default;

  virtual Flags flags() const = 0;

  // Runs in the binary's process, between fork and exec.
  virtual void Enter() const {}
};

}  // namespace cpulens::test
