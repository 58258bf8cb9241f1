#pragma once

#include <absl/status/statusor.h>

#include <memory>

#include "agent/node.h"
#include "cli/flags.h"
#include "kube/objects.h"
#include "reader/reader_pool.h"

namespace cpulens {

// What every call that reads a node begins with.
struct Startup {
  std::unique_ptr<Node> node;
  std::unique_ptr<ReaderPool> readers;
  std::shared_ptr<const Cluster> objects;  // From --kube-objects.
  Fd record_file;                          // Opened while the caller's rights last. What it held is still there.
};

// Opens the node, starts the readers and then confines this process. REQUIRES: the process has one thread.
absl::StatusOr<Startup> StartUp(const Flags& flags);

}  // namespace cpulens
