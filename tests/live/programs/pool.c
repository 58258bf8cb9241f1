// Starts COUNT threads, each named NAME and its number, which rest or spin.
// Usage: pool NAME COUNT rest|spin
#define _GNU_SOURCE
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void* Work(void* how) {
  while (strcmp(how, "spin") == 0 || pause() < 0) __asm__ volatile("");
  return NULL;
}

int main(int argc, char** argv) {
  if (argc != 4) errx(2, "usage: pool NAME COUNT rest|spin");
  const int count = (int)strtol(argv[2], NULL, 10);
  for (int i = 0; i < count; ++i) {
    pthread_t thread = 0;
    char* name = NULL;
    if (asprintf(&name, "%s%d", argv[1], i) < 0 || pthread_create(&thread, NULL, Work, argv[3]) != 0) err(1, "thread");
    pthread_setname_np(thread, name);
    free(name);
  }
  dprintf(STDOUT_FILENO, "pool 1 %d\n", count);
  pause();
}
