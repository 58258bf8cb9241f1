#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string>

#include "cgroup/tree.h"
#include "cgroup/watcher.h"
#include "host/dir.h"
#include "host/sandbox.h"

namespace cpulens {

// The handles through which the agent reads a node's cgroups and names.
struct Node {
  struct Options {
    std::string root = "/";
    std::string cgroup_root;  // Only the cgroups below this one are read.
    size_t max_watches = 0;
    bool read_once = false;  // No watch is then set, and no file kept open.
    bool units = false;
    std::optional<int> focus;    // As in CgroupTree.
    std::optional<int> view_of;  // From inside a container: the live thread whose cgroup mounts are used.
  };
  static absl::StatusOr<std::unique_ptr<Node>> Open(const Options& options);

  std::optional<int> ReadCores() const;  // The physical ones that have an online CPU.
  std::optional<double> ReadUptime() const;

  Dir root;
  Watcher watcher;
  std::unique_ptr<CgroupTree> tree;
  ReadCapabilities capabilities;  // Those at the time of opening, which the readers keep.
  std::string hostname;
  std::string boot_id;
  bool live = false;  // Not a recorded node.
  bool in_pid_namespace = false;
  bool from_inside = false;
  std::string top_path;  // Of the cgroup at the top of its mount, if that is a container's and can be told.
  bool wants_watches = false;
  bool sees_all_pods = true;  // The cgroup root is not below kubepods.
};

}  // namespace cpulens
