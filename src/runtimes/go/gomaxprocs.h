// Reading runtime.gomaxprocs off a process.
#pragma once

#include "runtimes/detecting.h"

namespace cpulens {

// runtime.gomaxprocs, and the length of runtime.allp, which has one entry for each that it counts.
absl::StatusOr<Variables> LocateGomaxprocs(Elf& elf);

Observation ObserveGo(ProcessView& process, const Detected& go);

}  // namespace cpulens
