// The facts that a one-shot call answers from. For --inspect they have only its target's containers.
#pragma once

#include <absl/status/statusor.h>

#include "cli/flags.h"
#include "cli/startup.h"
#include "model/recording.h"

namespace cpulens {

absl::StatusOr<Recording> ReadNode(const Flags& flags, const Startup& startup);
absl::StatusOr<Recording> ReadReplay(const Flags& flags);

}  // namespace cpulens
