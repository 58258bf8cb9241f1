#include "host/sandbox.h"

#include <fcntl.h>
#include <seccomp.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <cerrno>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "host/problem.h"
#include "host/status_macros.h"

namespace cpulens {
namespace {

using Capabilities = std::unique_ptr<std::remove_pointer_t<cap_t>, decltype(&cap_free)>;

bool HasCapability(const Capabilities& sets, cap_flag_t set, cap_value_t capability) {
  cap_flag_value_t value = CAP_CLEAR;
  return cap_get_flag(sets.get(), capability, set, &value) == 0 && value == CAP_SET;
}

bool IsNeeded(cap_value_t capability, Role role, const Capabilities& sets) {
  if (role == Role::kServer) return false;
  if (role == Role::kReaderInside && !HasCapability(sets, CAP_PERMITTED, CAP_SYS_PTRACE)) return true;
  // Container runtimes give the second by default, and not the first.
  const bool has_lesser = HasCapability(sets, CAP_PERMITTED, CAP_DAC_READ_SEARCH);
  return capability == CAP_SYS_PTRACE || capability == (has_lesser ? CAP_DAC_READ_SEARCH : CAP_DAC_OVERRIDE);
}

absl::Status DropCapabilities(Role role) {
  const Capabilities before(cap_get_proc(), cap_free);
  const Capabilities after(cap_init(), cap_free);
  if (!before || !after) return ErrnoError(errno, "read", "the capabilities");
  for (cap_value_t capability = 0; capability < cap_max_bits(); ++capability) {
    if (!IsNeeded(capability, role, before)) {
      // Shrinking the bounding set takes SETPCAP. Without that it stays, and does no harm, since exec is denied.
      cap_drop_bound(capability);
    } else if (HasCapability(before, CAP_PERMITTED, capability)) {
      for (const cap_flag_t set : {CAP_PERMITTED, CAP_EFFECTIVE})
        cap_set_flag(after.get(), set, 1, &capability, CAP_SET);
    }
  }
  return cap_set_proc(after.get()) == 0 ? absl::OkStatus() : ErrnoError(errno, "drop", "the capabilities");
}

absl::Status LoadFilter(Role role) {
  // io_uring can do most things that a system call can, unseen by the filter.
  std::vector<const char*> denied = {"ptrace",          "process_vm_readv", "process_vm_writev",
                                     "process_madvise", "pidfd_getfd",      "open_by_handle_at",
                                     "execve",          "execveat",         "setns",
                                     "io_uring_setup",  "perf_event_open",  "userfaultfd"};
  if (role != Role::kServer) {
    denied.insert(denied.end(), {"socket", "socketpair", "connect", "bind", "listen", "accept", "accept4"});
    // A reader only reads. Its uid owns the node's cgroups, whose submounts can be writable in a pod.
    denied.insert(denied.end(),
                  {"creat",    "truncate", "mkdir",    "mkdirat",   "mknod",     "mknodat",  "rmdir",   "unlink",
                   "unlinkat", "rename",   "renameat", "renameat2", "link",      "linkat",   "symlink", "symlinkat",
                   "chmod",    "fchmod",   "fchmodat", "setxattr",  "lsetxattr", "fsetxattr"});
  }
  const std::unique_ptr<void, decltype(&seccomp_release)> filter(seccomp_init(SCMP_ACT_ALLOW), seccomp_release);
  if (!filter) return absl::InternalError("cannot create the seccomp filter");
  int result = 0;
  for (const char* name : denied) {
    const int call = seccomp_syscall_resolve_name(name);
    if (result == 0) result = seccomp_rule_add(filter.get(), SCMP_ACT_ERRNO(EPERM), call, 0);
  }
  if (role != Role::kServer) {
    // Opening /proc/<pid>/mem for writing would do what ptrace does.
    for (const uint64_t flag : {O_WRONLY, O_RDWR, O_CREAT, O_TRUNC}) {
      for (const auto& [call, flags_argument] : {std::pair{SCMP_SYS(openat), 2U}, std::pair{SCMP_SYS(open), 1U}}) {
        const scmp_arg_cmp writes{flags_argument, SCMP_CMP_MASKED_EQ, flag, flag};
        if (result == 0) result = seccomp_rule_add_array(filter.get(), SCMP_ACT_ERRNO(EPERM), call, 1, &writes);
      }
    }
    // A filter cannot see openat2's flags. With ENOSYS, a library that tries it falls back to openat.
    if (result == 0) result = seccomp_rule_add(filter.get(), SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(openat2), 0);
  }
  if (result != 0) return ErrnoError(-result, "make", "the seccomp filter");
  return seccomp_load(filter.get()) == 0 ? absl::OkStatus()
                                         : absl::UnimplementedError("no seccomp filter can be loaded here");
}

}  // namespace

ReadCapabilities CurrentReadCapabilities() {
  const Capabilities sets(cap_get_proc(), cap_free);
  return {HasCapability(sets, CAP_EFFECTIVE, CAP_SYS_PTRACE), HasCapability(sets, CAP_EFFECTIVE, CAP_DAC_READ_SEARCH) ||
                                                                  HasCapability(sets, CAP_EFFECTIVE, CAP_DAC_OVERRIDE)};
}

absl::Status Confine(Role role) {
  const rlimit none{0, 0};
  if (::setrlimit(RLIMIT_CORE, &none) != 0 || ::prctl(PR_SET_DUMPABLE, 0) != 0) {
    return ErrnoError(errno, "forbid", "core dumps");
  }
  RETURN_IF_ERROR(DropCapabilities(role));
  return LoadFilter(role);
}

size_t RaiseDescriptorLimit() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return 0;
  const rlim_t before = std::exchange(limit.rlim_cur, limit.rlim_max);
  return ::setrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur : before;
}

}  // namespace cpulens
