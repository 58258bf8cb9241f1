#pragma once

#include <absl/status/statusor.h>

#include <cstdint>

#include "elf/elf.h"

namespace cpulens {

struct GoFunction {
  uint64_t entry = 0;
  uint64_t end = 0;
};

// A function of Go's runtime in a 64-bit program, from the table that stripping leaves in place.
absl::StatusOr<GoFunction> FindGoFunction(Elf& elf, string_view name);

}  // namespace cpulens
