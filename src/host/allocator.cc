#include "host/allocator.h"

#include <link.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <span>

namespace cpulens {

void UseOneArena() { ::mallopt(M_ARENA_MAX, 1); }  // NOLINT(concurrency-mt-unsafe): no thread yet.

void UnmapLargeBlocks() {
  constexpr int kLargeBlockBytes = 128 << 10;     // glibc's own threshold, which it raises unless it is set.
  ::mallopt(M_MMAP_THRESHOLD, kLargeBlockBytes);  // NOLINT(concurrency-mt-unsafe): no thread yet.
}

void ReturnIdleMemory() {
  ::malloc_trim(0);
  const auto unmap = [](dl_phdr_info* object, size_t /*size*/, void* /*context*/) {
    const uintptr_t page = ::getpagesize();
    for (const ElfW(Phdr) & segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) != 0) continue;
      const uintptr_t address = object->dlpi_addr + segment.p_vaddr;
      const uintptr_t begin = (address + page - 1) / page * page;
      const uintptr_t end = (address + segment.p_filesz) / page * page;
      // NOLINTNEXTLINE(performance-no-int-to-ptr): ELF gives addresses as numbers.
      if (begin < end) ::madvise(reinterpret_cast<void*>(begin), end - begin, MADV_DONTNEED);
    }
    return 0;
  };
  ::dl_iterate_phdr(unmap, nullptr);
}

void MemoryTrimmer::TrimIfDue(absl::Duration now) {
  const bool quiet = now - churned_ > absl::Seconds(20);
  if (now - trimmed_ < absl::Seconds(quiet ? 8 : 55)) return;
  trimmed_ = now;
  ReturnIdleMemory();
}

}  // namespace cpulens
