// All that cpulens does to keep its processes, and glibc's malloc in them, from holding on to memory.
#pragma once

#include <absl/time/time.h>

#include <future>
#include <memory>
#include <vector>

namespace cpulens {

// One arena serves all the server's threads, which are idle nearly always. REQUIRES: the process has one thread.
void UseOneArena();

// Has each large block unmapped when it is freed, which suits a process that lasts. REQUIRES: the same.
void UnmapLargeBlocks();

// Gives back the freed memory that glibc keeps, and unmaps the program's code and constants, most of which serve only a
// start. What is used again has to be faulted in again.
void ReturnIdleMemory();

// Calls that now and then, and more seldom while containers keep coming. Times are by a steady clock.
class MemoryTrimmer {
 public:
  void NoteChurn(absl::Duration now) { churned_ = now; }
  void TrimIfDue(absl::Duration now);

 private:
  absl::Duration churned_ = -absl::InfiniteDuration();
  absl::Duration trimmed_ = -absl::InfiniteDuration();
};

// A copy reuses the old blocks. A move would bring new ones, which drift all over a heap that has grown, and keep it
// from shrinking.
template <typename T>
const T& OverwriteInPlace(T& kept, const T& fresh) {
  return kept = fresh;
}

// The server's many threads take turns, and each would keep the stack pages that `work` touches and the blocks that
// malloc caches for it: 4 MiB in all. A thread that ends gives both back. If none can start, the caller does the work.
template <typename Work>
auto OnPassingThread(const Work& work) {
  return std::async(std::launch::async | std::launch::deferred, work).get();
}

// Holds what one thread shares with others until they let go of it, so that the lender frees it. What one of the
// server's threads frees stays in its own malloc cache for good.
template <typename T>
class Lender {
 public:
  std::shared_ptr<const T> Lend(T value) { return lent_.emplace_back(std::make_shared<const T>(std::move(value))); }
  void FreeReturned() {
    std::erase_if(lent_, [](const auto& value) { return value.use_count() == 1; });
  }

 private:
  std::vector<std::shared_ptr<const T>> lent_;
};

}  // namespace cpulens
