// What /proc says of a process.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace cpulens::test {

// Oldest first.
std::vector<pid_t> ChildrenOf(pid_t pid);

// The value of a line in /proc/<pid>/status, or "" if there is none.
std::string StatusField(pid_t pid, const std::string& name);

// Gone, or a zombie.
bool HasEnded(pid_t pid);

}  // namespace cpulens::test
