// The protocol of service.go, served by OpenMP or OpenBLAS.
// Usage: native PORT STEPS_PER_US SHAPE. With no arguments it prints how many steps take a microsecond.
//   even      a loop of `work` microseconds, shared out evenly
//   uneven    the same, but the first thread gets the lightest part
//   tasks     the first thread only hands out each request as a task
//   io-tasks  the same, and each task sleeps between its parts
//   thread    as even, but called by another thread than the main one
//   blas      with -DBLAS: a product of two matrices whose side is `work`, on $OPENBLAS_NUM_THREADS threads
#include <arpa/inet.h>
#include <err.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

struct Service {
  int socket;
  long steps_per_us;
  const char* shape;
};

struct Request {
  uint32_t packet[4];
  struct sockaddr_in from;
};

static void Compute(long steps) {
  uint64_t x = steps;
  for (long i = 0; i < steps; ++i) x = x * x + 12345;
  __asm__ volatile("" : : "r"(x));
}

#ifdef BLAS
void cblas_dgemm(int, int, int, int, int, int, double, const double*, int, const double*, int, double, double*, int);
void openblas_set_num_threads(int);

static void Work(const struct Service* service __attribute__((unused)), long side) {
  enum { kMaxSide = 1024, kRowMajor = 101, kAsItIs = 111 };
  static double a[kMaxSide * kMaxSide];
  static double b[kMaxSide * kMaxSide];
  const int n = (int)side;
  if (side <= kMaxSide) cblas_dgemm(kRowMajor, kAsItIs, kAsItIs, n, n, n, 1, a, n, a, n, 0, b, n);
}
#else
static void Work(const struct Service* service, long work_us) {
  enum { kParts = 16, kWaitUs = 300 };
  const long part = work_us * service->steps_per_us / kParts;
  const int uneven = strcmp(service->shape, "uneven") == 0;
#pragma omp parallel for schedule(static)
  for (int i = 0; i < kParts; ++i) {
    Compute(uneven ? part * (2 * i + 1) / kParts : part);
    if (strcmp(service->shape, "io-tasks") == 0) usleep(kWaitUs);
  }
}
#endif

static int Receive(const struct Service* service, struct Request* request) {
  socklen_t size = sizeof request->from;
  return recvfrom(service->socket, request->packet, sizeof request->packet, 0, (void*)&request->from, &size) > 0;
}

static void Answer(const struct Service* service, struct Request request) {
  Work(service, request.packet[2]);
  sendto(service->socket, request.packet, sizeof request.packet, 0, (void*)&request.from, sizeof request.from);
}

static void* Serve(void* service) {
  for (struct Request request; Receive(service, &request);) Answer(service, request);
  return NULL;
}

static void HandOut(const struct Service* service) {
#pragma omp parallel
#pragma omp master
  for (struct Request request; Receive(service, &request);) {
#pragma omp task firstprivate(request)
    Answer(service, request);
  }
}

int main(int argc, char** argv) {
  enum { kTrialSteps = 200000000 };
  if (argc != 4) {
    const clock_t began = clock();
    Compute(kTrialSteps);
    return printf("%ld\n", kTrialSteps / (clock() - began)) < 0;
  }
#ifdef BLAS
  // The variable alone gives no more threads than there are CPUs.
  const char* threads = getenv("OPENBLAS_NUM_THREADS");
  if (threads != NULL) openblas_set_num_threads((int)strtol(threads, NULL, 10));
#endif
  struct Service service = {socket(AF_INET, SOCK_DGRAM, 0), strtol(argv[2], NULL, 10), argv[3]};
  const struct sockaddr_in address = {AF_INET, htons(strtol(argv[1], NULL, 10)), {htonl(INADDR_LOOPBACK)}, {0}};
  if (bind(service.socket, (const void*)&address, sizeof address) != 0) err(1, "bind");
  dprintf(1, "ready\n");
  pthread_t thread = 0;
  if (strstr(service.shape, "tasks") != NULL) HandOut(&service);
  if (strcmp(service.shape, "thread") != 0) Serve(&service);
  return pthread_create(&thread, NULL, Serve, &service) || pthread_join(thread, NULL);
}
