// An OpenMP program that overwrites its environment, as setproctitle does, once it is let through the gate.
#include <fcntl.h>
#include <omp.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char** argv) {
  dprintf(STDOUT_FILENO, "openmp unknown %d\n", omp_get_max_threads());
  char byte = 0;
  if (read(open("gate", O_RDONLY | O_CLOEXEC), &byte, 1) != 1) return 1;
  for (char** variable = &argv[argc + 1]; *variable != NULL; ++variable) {
    for (char* letter = *variable; *letter != '\0'; ++letter) *letter = '\0';
  }
  dprintf(STDOUT_FILENO, "retitled unknown 1\n");
  pause();
}
