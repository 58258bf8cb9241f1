#pragma once

#include "host/dir.h"
#include "host/file.h"
#include "process/process_reader.h"
#include "reader/messages.h"

namespace cpulens {

// The life of a reader process, from just after the fork: confines itself, then serves `socket` until it closes.
[[noreturn]] void RunReader(const Dir& root, ReaderOptions options, Fd socket, ReaderProgress& progress);

int64_t SteadyNanoseconds();

}  // namespace cpulens
