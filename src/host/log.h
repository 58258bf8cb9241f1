#pragma once

#include "host/text.h"

namespace cpulens {

// Writes one sanitised line to standard error. Safe from any thread.
void Log(string_view message);

}  // namespace cpulens
