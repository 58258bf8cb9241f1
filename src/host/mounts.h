#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/text.h"

namespace cpulens {

inline constexpr size_t kMaxMountinfoBytes = 16 << 20;

// One line of /proc/<pid>/mountinfo.
struct Mount {
  std::string root;
  std::string point;
  std::string type;
  std::string options;              // Of the superblock; on cgroup v1 they name the controllers.
  bool has_optional_field = false;  // "shared:N" or "master:N".
};

// Whether the comma-separated `list` has exactly `item`: "cpuacct,cpu" has "cpu", "cpuset" does not.
bool ListHas(string_view list, string_view item);

// The path on the line of /proc/<pid>/cgroup that names `controller`: "2:cpu,cpuacct:/path". An empty
// `controller` finds the line of cgroup v2, "0::/path".
std::optional<string_view> FindCgroupLine(string_view cgroups, string_view controller);

// Lines that are malformed are skipped: any process on the node can cause one.
std::vector<Mount> ParseMountinfo(string_view text);

}  // namespace cpulens
