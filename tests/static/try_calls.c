// Takes on the seccomp filter of a process, and prints what each system call then answers, as "NAME ERRNO".
// Every call has arguments that make it fail without effect. Usage: try_calls [PID]
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define TRY(name) Try(#name, SYS_##name, -1)

static void Try(const char* name, int number, int third) {
  const int failed = syscall(number, -1L, -1L, third, -1L, -1L, -1L) < 0;
  printf("%s %s\n", name, failed ? strerrorname_np(errno) : "OK");
}

static void TakeFilterOf(pid_t pid) {
  static struct sock_filter code[BPF_MAXINSNS];
  if (ptrace(PTRACE_SEIZE, pid, 0, 0) != 0 || ptrace(PTRACE_INTERRUPT, pid, 0, 0) != 0 ||
      waitpid(pid, NULL, 0) != pid) {
    err(1, "stop %d", pid);
  }
  const int length = (int)ptrace(PTRACE_SECCOMP_GET_FILTER, pid, 0, code);
  if (length < 0 || ptrace(PTRACE_DETACH, pid, 0, 0) != 0) err(1, "read the filter of %d", pid);
  const struct sock_fprog filter = {length, code};
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0) err(1, "load the filter");
}

int main(int argc, char** argv) {
  if (argc > 1) TakeFilterOf((pid_t)strtol(argv[1], NULL, 10));
  TRY(ptrace), TRY(process_vm_readv), TRY(process_vm_writev), TRY(process_madvise), TRY(pidfd_getfd);
  TRY(open_by_handle_at), TRY(execve), TRY(execveat), TRY(setns), TRY(io_uring_setup), TRY(perf_event_open);
  TRY(userfaultfd), TRY(socket), TRY(socketpair), TRY(connect), TRY(bind), TRY(listen), TRY(accept), TRY(accept4);
  TRY(truncate), TRY(mkdirat), TRY(mknodat), TRY(unlinkat), TRY(renameat), TRY(renameat2), TRY(linkat), TRY(symlinkat);
  TRY(fchmod), TRY(fchmodat), TRY(setxattr), TRY(lsetxattr), TRY(fsetxattr), TRY(openat2), TRY(read);
  Try("openat:O_RDONLY", SYS_openat, O_RDONLY);
  Try("openat:O_WRONLY", SYS_openat, O_WRONLY);
  Try("openat:O_RDWR", SYS_openat, O_RDWR);
  Try("openat:O_CREAT", SYS_openat, O_CREAT);
  Try("openat:O_TRUNC", SYS_openat, O_TRUNC);
  return 0;
}
