#include <omp.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
#pragma omp parallel
#pragma omp single
  // The library does not know its release.
  dprintf(STDOUT_FILENO, "openmp unknown %d\n", omp_get_num_threads());
  pause();
}
