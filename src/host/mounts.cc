#include "host/mounts.h"

#include <absl/strings/escaping.h>

namespace cpulens {
namespace {

// The kernel writes space, tab, newline and backslash as three octal digits.
std::string UnescapeMountPath(string_view text) {
  std::string path;
  return absl::CUnescape(text, &path) ? path : std::string(text);
}

}  // namespace

bool ListHas(string_view list, string_view item) {
  return absl::StrContains(absl::StrCat(",", list, ","), absl::StrCat(",", item, ","));
}

std::optional<string_view> FindCgroupLine(string_view cgroups, string_view controller) {
  while (!cgroups.empty()) {
    string_view line = TakeUntil(cgroups, '\n');
    const string_view number = TakeUntil(line, ':');
    const string_view controllers = TakeUntil(line, ':');
    if (controller.empty() ? number == "0" : ListHas(controllers, controller)) return line;
  }
  return std::nullopt;
}

// "36 35 98:0 /root /point rw,noatime master:1 - type source rw,options"
std::vector<Mount> ParseMountinfo(string_view text) {
  std::vector<Mount> mounts;
  while (!text.empty()) {
    const string_view line = TakeUntil(text, '\n');
    const size_t dash = line.find(" - ");
    if (dash == string_view::npos) continue;
    string_view head = line.substr(0, dash);
    string_view tail = line.substr(dash + 3);
    for (int skipped = 0; skipped < 3; ++skipped) TakeUntil(head, ' ');
    const string_view root = TakeUntil(head, ' ');
    const string_view point = TakeUntil(head, ' ');
    const string_view mount_options = TakeUntil(head, ' ');
    const string_view type = TakeUntil(tail, ' ');
    TakeUntil(tail, ' ');
    if (root.empty() || point.empty() || mount_options.empty() || type.empty()) continue;
    mounts.push_back(
        {UnescapeMountPath(root), UnescapeMountPath(point), std::string(type), std::string(tail), !head.empty()});
  }
  return mounts;
}

}  // namespace cpulens
