// A process that retitles itself, or whose files are replaced, still is what it was.
#pragma once

#include "model/process_facts.h"
#include "process/records.h"

namespace cpulens {

// What an earlier reader's answer says of one process.
std::vector<Detected> RecallRuntimes(const ProcessFacts& known, const ProcessId& process);
void RecallHints(const ProcessFacts& known, int pid, PoolHints& hints);

// Takes from an earlier detection of the same runtime in the same image what `found` no longer shows.
void KeepWhatWasKnown(const Detected& old, Detected& found);

}  // namespace cpulens
