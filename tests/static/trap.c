// As a shared library, this ends the process that loads it.
#include <unistd.h>

__attribute__((constructor)) static void Spring(void) { _exit(97); }
