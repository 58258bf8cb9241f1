// Has a pool of threads, and changes as it is told through a FIFO. It prints the number of the command it awaits.
// Usage: changing FIFO
// Commands: "replace NAME" and "rename NAME" for the pool, "grow -", "title NAME", "pin -", "load LIBRARY", "end-main
// -"
#define _GNU_SOURCE
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { kMostThreads = 64 };
static pthread_t main_thread, pool[kMostThreads];
static int size = 4;
static int main_has_ended;
static sem_t end_pool, end_main;

static void* Rest(void* unused) {
  while (sem_wait(&end_pool) != 0) continue;
  return unused;
}

static void Rename(const char* name) {
  for (int i = 0; i < size; ++i) pthread_setname_np(pool[i], name);
}

static void Start(int from) {
  for (int i = from; i < size; ++i) {
    if (pthread_create(&pool[i], NULL, Rest, NULL) != 0) errx(1, "thread");
  }
}

static void Replace(const char* name) {
  for (int i = 0; i < size; ++i) sem_post(&end_pool);
  for (int i = 0; i < size; ++i) pthread_join(pool[i], NULL);
  Start(0);
  Rename(name);
}

static void Pin(void) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
  sched_setaffinity(getpid(), sizeof one, &one);
}

static void Obey(const char* command, const char* word) {
  if (strcmp(command, "replace") == 0) Replace(word);
  if (strcmp(command, "rename") == 0) Rename(word);
  if (strcmp(command, "grow") == 0 && size < kMostThreads) Start(size++);
  if (strcmp(command, "title") == 0 && !main_has_ended) pthread_setname_np(main_thread, word);
  if (strcmp(command, "pin") == 0) Pin();
  if (strcmp(command, "load") == 0 && dlopen(word, RTLD_NOW) == NULL) errx(1, "cannot load %s", word);
  if (strcmp(command, "end-main") == 0 && !main_has_ended++) {
    sem_post(&end_main);
    pthread_join(main_thread, NULL);
  }
}

static void* Listen(void* path) {
  FILE* commands = fopen(path, "r+");
  if (commands == NULL) err(1, "FIFO");
  char command[16], word[16];
  for (int next = 1; dprintf(STDOUT_FILENO, "changing 1 %d\n", next) > 0; ++next) {
    if (fscanf(commands, "%15s %15s", command, word) != 2) errx(1, "not a command");
    Obey(command, word);
  }
  return NULL;
}

int main(int argc, char** argv) {
  if (argc != 2) errx(2, "usage: changing FIFO");
  main_thread = pthread_self();
  sem_init(&end_pool, 0, 0);
  sem_init(&end_main, 0, 0);
  Start(0);
  Rename("first");
  pthread_t listener = 0;
  if (pthread_create(&listener, NULL, Listen, argv[1]) != 0) errx(1, "thread");
  while (sem_wait(&end_main) != 0) continue;
  pthread_exit(NULL);
}
