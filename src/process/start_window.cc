#include <algorithm>
#include <utility>

#include "process/records.h"

namespace cpulens {
namespace {

int64_t Microseconds(double seconds) { return static_cast<int64_t>(seconds * 1e6); }

// A runtime counts before it first waits for anything, or within this much work.
bool HasCounted(const ProcessRecord& record, const Detected& found) {
  constexpr uint64_t kStartingTicks = kTicksPerSecond / 10;
  // A launcher's first thread sleeps while its second starts the runtime.
  const bool waits = record.stat.asleep && (!record.runtimes.still_starting || record.stat.threads > 2);
  return waits || record.stat.cpu_ticks >= found.cpu_ticks + kStartingTicks;
}

}  // namespace

void BoundImage(const ProcessRecord* before, ProcessRecord& record) {
  if (before != nullptr) {
    record.image_after = before->stat.image == record.stat.image ? before->image_after : before->seen_at;
  } else if (!record.stat.forked_without_exec) {  // A fork has its parent's count, of whatever age.
    record.image_after = TicksToSeconds(record.stat.start_ticks);
  }
  record.libraries_after = record.image_after;
}

// A program can be recognised late, as by its title. A library is mapped before it runs.
void OpenWindow(const ProcessRecord& record, Detected& found) {
  const bool library = KindOf(found.runtime).sizing == Sizing::kLibrary;
  found.start = {Microseconds(library ? record.libraries_after : record.image_after)};
  found.cpu_ticks = record.stat.cpu_ticks;
}

void NarrowWindows(double now, double booted_unix_seconds, ProcessRecord& record) {
  for (Detected& found : record.runtimes.found) {
    if (!found.start.by && HasCounted(record, found)) found.start.by = Microseconds(now) + 1;
    if (!found.started_unix_ms || std::exchange(found.dated, true)) continue;
    // Its own word is by the wall clock, which can have been set since. So it is taken once, and only if it fits.
    const double began = static_cast<double>(*found.started_unix_ms) / 1e3 - booted_unix_seconds;
    if (began > 0 && began < now && Microseconds(began) < found.start.by.value_or(Microseconds(now)))
      found.start.after = std::max(found.start.after, Microseconds(began));
  }
}

}  // namespace cpulens
