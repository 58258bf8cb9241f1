#pragma once

#include <absl/status/statusor.h>

#include <memory>

#include "agent/inside.h"
#include "agent/node.h"
#include "cli/flags.h"
#include "host/output_file.h"
#include "kube/objects.h"
#include "reader/reader_pool.h"

namespace cpulens {

// What every call that reads a node begins with.
struct Startup {
  std::unique_ptr<Node> node;    // Null from inside.
  std::optional<Inside> inside;  // Only for a one-shot call.
  std::optional<ApiConfig> api;
  std::unique_ptr<ReaderPool> readers;
  std::shared_ptr<const Cluster> objects;  // From --kube-objects.
  std::optional<OutputFile> record_file;

  Node& own() const { return inside ? *inside->views().front() : *node; }
};

// Opens the node, starts the readers and then confines this process. REQUIRES: the process has one thread.
absl::StatusOr<Startup> StartUp(const Flags& flags);

}  // namespace cpulens
