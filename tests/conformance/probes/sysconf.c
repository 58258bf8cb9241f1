// The call behind Python's os.cpu_count and nginx's "worker_processes auto".
#include <err.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char** argv) {
  if (argc != 2) errx(2, "usage: probe LIBC_VERSION");
  printf("OBS %s sysconf %ld\n", argv[1], sysconf(_SC_NPROCESSORS_ONLN));
}
