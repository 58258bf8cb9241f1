// Every EVERY_MS, each of an OpenMP team's threads uses WORK_MS of CPU time. With `hands-out` the first thread only
// makes a task of that. With `lags` it loses its CPU to other processes. It stops working after SECONDS.
// Usage: team WORK_MS EVERY_MS SECONDS [hands-out|lags]
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static double Milliseconds(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

static void Burn(double milliseconds) {
  const double until = Milliseconds(CLOCK_THREAD_CPUTIME_ID) + milliseconds;
  while (Milliseconds(CLOCK_THREAD_CPUTIME_ID) < until) continue;
}

static void Repeat(char** argv, void (*job)(double)) {
  const double began = Milliseconds(CLOCK_MONOTONIC);
  for (int round = 1; Milliseconds(CLOCK_MONOTONIC) - began < 1e3 * strtod(argv[3], NULL); ++round) {
    job(strtod(argv[1], NULL));
    const double wait = began + round * strtod(argv[2], NULL) - Milliseconds(CLOCK_MONOTONIC);
    if (wait > 0) usleep((useconds_t)(1e3 * wait));
  }
}

static void ShareOut(double milliseconds) {
#pragma omp parallel
  Burn(milliseconds);
}

static void HandOut(double milliseconds) {
#pragma omp task
  Burn(milliseconds);
}

// Linux lowers the priority of the calling thread alone.
static void ShareOutAndLag(double milliseconds) {
  for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); ++cpu) {
    if (fork() != 0) continue;
    Burn(milliseconds);
    _exit(0);
  }
#pragma omp parallel
  {
#pragma omp master
    if (nice(19) < 0) err(1, "nice");
    Burn(milliseconds);
  }
}

int main(int argc, char** argv) {
  if (argc < 4) errx(2, "usage: team WORK_MS EVERY_MS SECONDS [hands-out|lags]");
  dprintf(STDOUT_FILENO, "team 1 1\n");
  if (argc == 4) {
    Repeat(argv, ShareOut);
  } else if (strcmp(argv[4], "lags") == 0) {
    Repeat(argv, ShareOutAndLag);
  } else {
#pragma omp parallel
#pragma omp master
    Repeat(argv, HandOut);
  }
  pause();
}
