#include "host/fd.h"

#include <cerrno>

namespace cpulens {

bool WriteAll(const Fd& file, string_view text) {
  while (!text.empty()) {
    const ssize_t written = ::write(file.get(), text.data(), text.size());
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return false;
    text.remove_prefix(written);
  }
  return true;
}

}  // namespace cpulens
