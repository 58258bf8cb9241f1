#pragma once
#include "cli/flags.h"
#include "cli/startup.h"
namespace cpulens {
absl::StatusOr<Recording> ReadReplay(const Flags& flags);
inline absl::StatusOr<Recording> ReadNode(const Flags& flags, const Startup& startup) {
  return ReadNode(
      NodeQuery{flags.inventory, flags.state_dir,
                flags.mode == Flags::Mode::kInspect ? std::optional(InspectTarget{flags.target, flags.narrowing})
                                                    : std::nullopt},
      startup);
}
}  // namespace cpulens
