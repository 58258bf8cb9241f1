#pragma once

#include <absl/status/statusor.h>

#include "cli/flags.h"
#include "host/output_file.h"
#include "sources/node.h"

namespace cpulens {

// What every call that reads a node begins with.
struct Startup : NodeAccess {
  std::optional<OutputFile> record_file;
  std::optional<OutputFile> denied_user_file;
};

// Opens the node, starts the readers and then confines this process. REQUIRES: the process has one thread.
absl::StatusOr<Startup> StartUp(const Flags& flags);

}  // namespace cpulens
