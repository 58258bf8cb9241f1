#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <optional>
#include <string>

#include "agent/flags.h"
#include "cgroup/tree.h"
#include "cgroup/watcher.h"
#include "host/dir.h"
#include "host/sandbox.h"
#include "process/reader_pool.h"

namespace cpulens {

// The handles through which the agent reads a node.
struct Node {
  // Opens them all, starts the readers and then confines this process. `watch` is false for one-shot calls.
  // REQUIRES: the process has one thread.
  static absl::StatusOr<std::unique_ptr<Node>> Open(const Flags& flags, bool watch);

  Dir root;
  Watcher watcher;
  std::unique_ptr<CgroupTree> tree;
  std::unique_ptr<ReaderPool> readers;
  std::shared_ptr<const Cluster> objects;  // From --kube-objects.
  ReadCapabilities capabilities;           // The readers'.
  std::string hostname;
  std::string boot_id;
  bool live = false;  // Not a recording.
  bool in_pid_namespace = false;
};

}  // namespace cpulens
