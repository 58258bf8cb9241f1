// Keeps the static program from loading a library of the machine that it runs on: one made for another glibc crashes
// it. The script `link` sends the calls of each NAME to __wrap_NAME.

#include <errno.h>
#include <netdb.h>
#include <nss.h>
#include <pthread.h>
#include <pwd.h>
#include <stddef.h>

// OpenSSL's way to providers and engines.
void* __wrap_dlopen(const char* file, int mode) {
  (void)file, (void)mode;
  return NULL;
}

// glibc's own way to NSS modules, character sets and libidn2.
void* __wrap___libc_dlopen_mode(const char* file, int mode) { return __wrap_dlopen(file, mode); }

// Since glibc 2.34 these two services are part of libc itself. The linker warns of getaddrinfo all the same.
static void UseBuiltInServices(void) { __nss_configure_lookup("hosts", "files dns"); }

extern __typeof__(getaddrinfo) __real_getaddrinfo;

int __wrap_getaddrinfo(const char* host, const char* service, const struct addrinfo* hints, struct addrinfo** found) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, UseBuiltInServices);
  return __real_getaddrinfo(host, service, hints, found);
}

// For OpenSSL's BIO_gethostbyname, which nothing calls.
struct hostent* __wrap_gethostbyname(const char* host) {
  (void)host;
  h_errno = NO_RECOVERY;
  return NULL;
}

// For CivetWeb's option run_as_user, which cpulens does not set.
struct passwd* __wrap_getpwnam(const char* user) {
  (void)user;
  errno = ENOSYS;
  return NULL;
}
