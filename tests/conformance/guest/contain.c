// Starts a command in kubepods/pod/container with the cgroup mounts that runc would give it. For the guest only.
//
//   contain v1|v2 private|host|tree COMMAND...
//
// private: a cgroup namespace. host: none; under v1 only the container's own cgroups are mounted, under v2 the whole
// tree. tree: no cgroup namespace, and the whole tree under either version.
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#define CONTAINER "/kubepods/pod/container"

enum { kSetupFailed = 125, kTimeLimitSeconds = 600 };

static const char* const kV1Hierarchies[] = {"cpu,cpuacct", "cpuset", "memory", "pids", NULL};

static void check(long result, const char* what) {
  if (result < 0) err(kSetupFailed, "%s", what);
}

static void join(const char* hierarchy) {
  char path[PATH_MAX];
  (void)snprintf(path, sizeof path, "/cgroup/%s" CONTAINER "/cgroup.procs", hierarchy);
  const int file = open(path, O_WRONLY | O_CLOEXEC);
  check(file, path);
  check(write(file, "0", 1), path);
  close(file);
}

static void mount_read_only(const char* source, const char* target, const char* type, unsigned long flags,
                            const char* options) {
  check(mount(source, target, type, flags, options), target);
  check(mount(NULL, target, NULL, MS_REMOUNT | MS_BIND | MS_RDONLY, NULL), target);
}

static void mount_v1(const char* view) {
  check(mount("tmpfs", "/sys/fs/cgroup", "tmpfs", 0, "mode=755"), "tmpfs");
  for (const char* const* hierarchy = kV1Hierarchies; *hierarchy; hierarchy++) {
    char source[PATH_MAX], target[PATH_MAX];
    (void)snprintf(source, sizeof source, "/cgroup/%s%s", *hierarchy, strcmp(view, "tree") == 0 ? "" : CONTAINER);
    (void)snprintf(target, sizeof target, "/sys/fs/cgroup/%s", *hierarchy);
    check(mkdir(target, 0755), target);
    if (strcmp(view, "private") == 0) {
      mount_read_only("cgroup", target, "cgroup", 0, *hierarchy);
    } else {
      mount_read_only(source, target, NULL, MS_BIND, NULL);
    }
  }
  check(symlink("cpu,cpuacct", "/sys/fs/cgroup/cpu"), "symlink");
  check(symlink("cpu,cpuacct", "/sys/fs/cgroup/cpuacct"), "symlink");
}

int main(int argc, char** argv) {
  if (argc < 4) errx(kSetupFailed, "usage: contain v1|v2 private|host|tree COMMAND...");
  const bool v2 = strcmp(argv[1], "v2") == 0;
  const char* view = argv[2];

  if (v2) {
    join("");
  } else {
    for (const char* const* hierarchy = kV1Hierarchies; *hierarchy; hierarchy++) join(*hierarchy);
  }
  check(unshare(CLONE_NEWNS | (strcmp(view, "private") == 0 ? CLONE_NEWCGROUP : 0)), "unshare");
  check(mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL), "rslave");
  if (v2) {
    mount_read_only("cgroup", "/sys/fs/cgroup", "cgroup2", 0, NULL);
  } else {
    mount_v1(view);
  }
  // A runtime that searches mountinfo must not find the guest's own mounts.
  check(umount2("/cgroup", MNT_DETACH), "umount");

  alarm(kTimeLimitSeconds);
  execvp(argv[3], argv + 3);
  err(kSetupFailed, "%s", argv[3]);
}
