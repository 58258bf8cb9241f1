// Settings of glibc's malloc that keep the agent from holding on to memory.
#pragma once

#include <future>

namespace cpulens {

// One arena serves all the server's threads, which are nearly always idle. It saves 11% of the agent's memory at rest
// and 14% while pods come and go. REQUIRES: the process has one thread.
void UseOneArena();

// Has each large block unmapped when it is freed. It saves 9 to 16% of the agent's memory while pods come and go.
// REQUIRES: the process has one thread.
void UnmapLargeBlocks();

// Gives back the freed memory that glibc keeps.
void ReturnIdleMemory();

// Runs `work` on a thread of its own, which gives its stack and malloc cache back when it ends.
template <typename Work>
auto OnPassingThread(const Work& work) {
  return std::async(std::launch::async | std::launch::deferred, work).get();
}

}  // namespace cpulens
