// A workload without a runtime. Like the other tickers, it writes one byte when it is up and then wakes every second,
// so that its counters move between any two rescans. With NEVER_WAKE it is a pod's pause container.
#include <unistd.h>

int main() {
  if (::write(STDOUT_FILENO, ".", 1) != 1) return 1;
  while (true) {
#ifdef NEVER_WAKE
    ::pause();
#else
    ::usleep(999'999);
#endif
  }
}
