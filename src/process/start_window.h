// Bounding the time at which a runtime read its limits. Times are seconds since boot.
#pragma once

#include "process/records.h"

namespace cpulens {

// For the record of an image that a reader has just met. `before` is the same process's last record, or null.
void BoundImage(const ProcessRecord* before, ProcessRecord& record);

// For a runtime that is new to the record.
void OpenWindow(const ProcessRecord& record, Detected& found);

// Narrows the windows by the record's stat, which must have been read after its runtimes were found, and before `now`.
void NarrowWindows(double now, double booted_unix_seconds, ProcessRecord& record);

}  // namespace cpulens
