#include "host/allocator.h"

#include <malloc.h>

namespace cpulens {

void UseOneArena() { ::mallopt(M_ARENA_MAX, 1); }  // NOLINT(concurrency-mt-unsafe): no thread yet.

void UnmapLargeBlocks() {
  constexpr int kLargeBlockBytes = 128 << 10;     // glibc's own threshold, which it raises unless it is set.
  ::mallopt(M_MMAP_THRESHOLD, kLargeBlockBytes);  // NOLINT(concurrency-mt-unsafe): no thread yet.
}

void ReturnIdleMemory() { ::malloc_trim(0); }

}  // namespace cpulens
