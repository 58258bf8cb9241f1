#include "host/allocator.h"

#include <malloc.h>

namespace cpulens {

void UseOneArena() { ::mallopt(M_ARENA_MAX, 1); }  // NOLINT(concurrency-mt-unsafe): no thread yet.

void ReturnFreedMemory() { ::malloc_trim(0); }

}  // namespace cpulens
