#include "support/proc.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>

#include <fstream>

namespace cpulens::test {

std::vector<pid_t> ChildrenOf(pid_t pid) {
  std::ifstream file(absl::StrCat("/proc/", pid, "/task/", pid, "/children"));
  std::vector<pid_t> children;
  for (pid_t child = 0; file >> child;) children.push_back(child);
  return children;
}

std::string StatusField(pid_t pid, const std::string& name) {
  std::ifstream file(absl::StrCat("/proc/", pid, "/status"));
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(name + ":")) return std::string(absl::StripAsciiWhitespace(line.substr(name.size() + 1)));
  }
  return "";
}

bool HasEnded(pid_t pid) {
  const std::string state = StatusField(pid, "State");
  return state.empty() || state[0] == 'Z';
}

}  // namespace cpulens::test
