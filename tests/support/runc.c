// Starts a command as runc would: in a cgroup that exists, and with the cgroup mounts of a container. It serves the
// cgroup version that is mounted at /sys/fs/cgroup.
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define MOUNTS "/sys/fs/cgroup"

static const char kUsage[] =
    "usage: runc [OPTION...] CGROUP COMMAND...\n"
    "  --view=private       a cgroup namespace; the default on v2, as in Kubernetes\n"
    "  --view=host          none: v1 mounts only the container's cgroups, v2 the whole tree; the default on v1\n"
    "  --view=tree          none, and the whole tree on either version\n"
    "  --show=CGROUP        what v1's host view mounts in place of CGROUP\n"
    "  --controllers=LIST   v1's hierarchies (default cpu,cpuacct,cpuset,memory,pids)\n"
    "  --again=DIR          then mount the node's cgroups at DIR too, as a hostPath of /sys does\n"
    "  --pid                be the first process of a pid namespace\n"
    "  --tmp                have an empty /tmp\n"
    "  --workdir=DIR        start in this absolute path, which stays visible under --tmp\n"
    "  --time-limit=SECONDS end by SIGALRM";

enum { kSetupFailed = 125, kMostHierarchies = 8 };

enum View { kPrivate, kHost, kTree };

struct Options {
  bool v2;
  enum View view;
  const char* cgroup;
  const char* shown;
  char* controllers;
  const char* again;
  bool own_pids;
  bool own_tmp;
  const char* workdir;
  unsigned time_limit;
  char** command;
};

struct Hierarchy {
  const char* controller;
  const char* directory;  // Shared by controllers that are mounted together, as in "cpu,cpuacct".
  int tree;               // A detached mount of the part that the container sees.
};

static int Check(int result, const char* what) {
  if (result < 0) err(kSetupFailed, "%s", what);
  return result;
}

// The result lives until the exec.
static char* Concat(const char* first, const char* second) {
  char* text = NULL;
  Check(asprintf(&text, "%s%s", first, second), "asprintf");
  return text;
}

static enum View ParseView(const char* name) {
  if (strcmp(name, "private") == 0) return kPrivate;
  if (strcmp(name, "host") == 0) return kHost;
  if (strcmp(name, "tree") == 0) return kTree;
  errx(kSetupFailed, "no view named %s\n%s", name, kUsage);
}

static struct Options ParseOptions(int argc, char** argv) {
  static const struct option kOptions[] = {{"view", required_argument, NULL, 'v'},
                                           {"show", required_argument, NULL, 's'},
                                           {"controllers", required_argument, NULL, 'c'},
                                           {"again", required_argument, NULL, 'a'},
                                           {"pid", no_argument, NULL, 'p'},
                                           {"tmp", no_argument, NULL, 't'},
                                           {"workdir", required_argument, NULL, 'w'},
                                           {"time-limit", required_argument, NULL, 'l'},
                                           {0}};
  static char usual_controllers[] = "cpu,cpuacct,cpuset,memory,pids";
  const bool v2 = access(MOUNTS "/cgroup.controllers", F_OK) == 0;
  struct Options options = {.v2 = v2, .view = v2 ? kPrivate : kHost, .controllers = usual_controllers};
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread.
  for (int option = 0; (option = getopt_long(argc, argv, "+", kOptions, NULL)) != -1;) {
    if (option == 'v') options.view = ParseView(optarg);
    if (option == 's') options.shown = optarg;
    if (option == 'c') options.controllers = optarg;
    if (option == 'a') options.again = optarg;
    if (option == 'p') options.own_pids = true;
    if (option == 't') options.own_tmp = true;
    if (option == 'w') options.workdir = optarg;
    if (option == 'l') options.time_limit = strtoul(optarg, NULL, 10);
    if (option == '?') errx(kSetupFailed, "%s", kUsage);
  }
  if (argc - optind < 2) errx(kSetupFailed, "%s", kUsage);
  options.cgroup = argv[optind];
  options.command = &argv[optind + 1];
  if (options.shown == NULL) options.shown = options.cgroup;
  return options;
}

// Returns in the new pid 1. The caller stays behind as its parent, like a container runtime's shim.
static void ForkIntoPidNamespace(void) {
  Check(unshare(CLONE_NEWPID), "unshare");
  const pid_t first = Check(fork(), "fork");
  if (first > 0) {
    int status = 0;
    Check(waitpid(first, &status, 0), "waitpid");
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
  }
  Check(prctl(PR_SET_PDEATHSIG, SIGKILL), "prctl");
}

static void Join(const char* list) {
  const int file = Check(open(list, O_WRONLY | O_CLOEXEC), list);
  Check((int)write(file, "0", 1), list);
  close(file);
}

static void UnshareMounts(enum View view) {
  Check(unshare(CLONE_NEWNS | (view == kPrivate ? CLONE_NEWCGROUP : 0)), "unshare");
  Check(mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL), "make / a slave");
}

static int Detach(const char* path) {
  return Check(open_tree(AT_FDCWD, path, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC), path);
}

static int DetachAll(const char* path) {
  return Check(open_tree(AT_FDCWD, path, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE), path);
}

static void Attach(int tree, const char* path) {
  Check(move_mount(tree, "", AT_FDCWD, path, MOVE_MOUNT_F_EMPTY_PATH), path);
}

static void MakeReadOnly(const char* path) {
  Check(mount(NULL, path, NULL, MS_REMOUNT | MS_BIND | MS_RDONLY, NULL), path);
}

// Runtimes search mountinfo, so the node's own cgroup mounts must be gone, not merely covered.
static void DropCgroupMounts(void) { Check(umount2(MOUNTS, MNT_DETACH), "unmount " MOUNTS); }

static void EnterV2(const struct Options* options) {
  Join(Concat(Concat(MOUNTS, options->cgroup), "/cgroup.procs"));
  UnshareMounts(options->view);
  DropCgroupMounts();
  Check(mount("cgroup", MOUNTS, "cgroup2", 0, NULL), MOUNTS);
  MakeReadOnly(MOUNTS);
}

// Only the CPU controllers must have the cgroup. In another hierarchy that lacks it, this is the root, which is
// mounted all the same: a JVM that finds no memory hierarchy ignores its quota.
static const char* CgroupIn(const struct Hierarchy* hierarchy, const char* cgroup) {
  const char* path = Concat(hierarchy->directory, cgroup);
  return strncmp(hierarchy->controller, "cpu", 3) == 0 || access(path, F_OK) == 0 ? path : hierarchy->directory;
}

static void MountV1(const struct Hierarchy* hierarchy, enum View view) {
  const char* name = strrchr(hierarchy->directory, '/') + 1;
  if (strcmp(name, hierarchy->controller) != 0) Check(symlink(name, Concat(MOUNTS "/", hierarchy->controller)), name);
  if (access(hierarchy->directory, F_OK) == 0) return;
  Check(mkdir(hierarchy->directory, 0755), hierarchy->directory);
  if (view == kPrivate) {
    Check(mount("cgroup", hierarchy->directory, "cgroup", 0, name), hierarchy->directory);
  } else {
    Attach(hierarchy->tree, hierarchy->directory);
  }
  MakeReadOnly(hierarchy->directory);
}

static void EnterV1(const struct Options* options) {
  struct Hierarchy hierarchies[kMostHierarchies];
  struct Hierarchy* end = hierarchies;
  for (char* rest = options->controllers; rest != NULL; ++end) {
    if (end == hierarchies + kMostHierarchies) errx(kSetupFailed, "too many controllers");
    end->controller = strsep(&rest, ",");
    end->directory = realpath(Concat(MOUNTS "/", end->controller), NULL);
    if (end->directory == NULL) err(kSetupFailed, MOUNTS "/%s", end->controller);
    // Moving only the calling thread spares the kernel's global lock, and there is no other thread.
    const char* own = CgroupIn(end, options->cgroup);
    if (own != end->directory) Join(Concat(own, "/tasks"));
  }
  UnshareMounts(options->view);
  for (struct Hierarchy* each = hierarchies; each != end; ++each) {
    each->tree = Detach(options->view == kTree ? each->directory : CgroupIn(each, options->shown));
  }
  DropCgroupMounts();
  Check(mount("tmpfs", MOUNTS, "tmpfs", 0, "mode=755"), MOUNTS);
  for (const struct Hierarchy* each = hierarchies; each != end; ++each) MountV1(each, options->view);
}

static void MakeDirectories(const char* path) {
  char* partial = Concat(path, "/");
  for (char* slash = partial; (slash = strchr(slash + 1, '/')) != NULL; *slash = '/') {
    *slash = '\0';
    if (mkdir(partial, 0755) != 0 && errno != EEXIST) err(kSetupFailed, "%s", partial);
  }
}

static void MountTmp(const char* workdir) {
  const int kept = workdir == NULL ? -1 : Detach(workdir);
  Check(mount("tmpfs", "/tmp", "tmpfs", 0, NULL), "/tmp");
  if (workdir == NULL) return;
  MakeDirectories(workdir);
  Attach(kept, workdir);
}

int main(int argc, char** argv) {
  const struct Options options = ParseOptions(argc, argv);
  // cpulens knows a launcher by this name, and skips the limits that are in force while there is nothing else.
  Check(prctl(PR_SET_NAME, "runc:[2:INIT]"), "prctl");
  // Nothing outlives a test that is killed.
  Check(prctl(PR_SET_PDEATHSIG, SIGKILL), "prctl");
  closefrom(STDERR_FILENO + 1);
  if (options.own_pids) ForkIntoPidNamespace();
  const int nodes_own = options.again == NULL ? -1 : DetachAll(MOUNTS);
  if (options.v2) {
    EnterV2(&options);
  } else {
    EnterV1(&options);
  }
  if (options.again != NULL) Attach(nodes_own, options.again);
  if (options.own_pids) Check(mount("proc", "/proc", "proc", 0, NULL), "/proc");
  if (options.own_tmp) MountTmp(options.workdir);
  if (options.workdir != NULL) Check(chdir(options.workdir), options.workdir);
  alarm(options.time_limit);
  execvp(options.command[0], options.command);
  err(kSetupFailed, "%s", options.command[0]);
}
