// Calls a shared library's `int FUNCTION(void)`.
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>

int main(int argc, char** argv) {
  if (argc != 4) errx(2, "usage: probe VERSION LIBRARY FUNCTION");
  void* library = dlopen(argv[2], RTLD_LAZY);
  int (*count)(void) = library ? dlsym(library, argv[3]) : NULL;
  if (!count) errx(1, "%s", dlerror());  // NOLINT(concurrency-mt-unsafe): one thread.
  printf("OBS %s %s %d\n", argv[1], argv[3], count());
}
