#include "host/log.h"

#include <cstdio>

namespace cpulens {

void Log(string_view message) {
  // Nowhere is left to report a failure to write.
  static_cast<void>(std::fputs(absl::StrCat("cpulens: ", Sanitize(message, 4096), "\n").c_str(), stderr));
}

}  // namespace cpulens
