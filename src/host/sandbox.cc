#include "host/sandbox.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <memory>
#include <utility>
#include <vector>

#include "host/problem.h"

namespace cpulens {
namespace {

using CapabilitySets = std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3>;

bool CapabilityCall(int call, CapabilitySets& sets) {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  return ::syscall(call, &header, sets.data()) == 0;
}

absl::Status DropCapabilities(uint32_t keep) {
  CapabilitySets sets{};
  if (!CapabilityCall(SYS_capget, sets)) return ErrnoError(errno, "read", "the capabilities");
  // Shrinking the bounding set takes SETPCAP. Without that it stays, and does no harm, since exec is denied.
  for (unsigned capability = 0; ::prctl(PR_CAPBSET_READ, capability) >= 0; ++capability) {
    if (capability >= 32 || (keep >> capability & 1U) == 0) ::prctl(PR_CAPBSET_DROP, capability);
  }
  const uint32_t kept = sets[0].permitted & keep;
  sets = {{{.effective = kept, .permitted = kept, .inheritable = 0}, {}}};
  if (!CapabilityCall(SYS_capset, sets)) return ErrnoError(errno, "drop", "the capabilities");
  return absl::OkStatus();
}

absl::Status LoadFilter(Role role) {
  // io_uring can do most things that a system call can, unseen by the filter.
  std::vector<const char*> denied = {"ptrace",          "process_vm_readv", "process_vm_writev",
                                     "process_madvise", "pidfd_getfd",      "open_by_handle_at",
                                     "execve",          "execveat",         "setns",
                                     "io_uring_setup",  "perf_event_open",  "userfaultfd"};
  if (role == Role::kReader) {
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
  if (role == Role::kReader) {
    // Opening /proc/<pid>/mem for writing would do what ptrace does.
    for (const uint64_t flag : {O_WRONLY, O_RDWR, O_CREAT, O_TRUNC}) {
      for (const auto& [call, flags_argument] : {std::pair{SCMP_SYS(openat), 2U}, std::pair{SCMP_SYS(open), 1U}}) {
        const scmp_arg_cmp writes{flags_argument, SCMP_CMP_MASKED_EQ, flag, flag};
        if (result == 0) result = seccomp_rule_add_array(filter.get(), SCMP_ACT_ERRNO(EPERM), call, 1, &writes);
      }
    }
    // A filter cannot see openat2's flags; Dir then resolves paths step by step.
    if (result == 0) result = seccomp_rule_add(filter.get(), SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(openat2), 0);
  }
  if (result == 0) result = seccomp_load(filter.get());
  return result == 0 ? absl::OkStatus() : ErrnoError(-result, "load", "the seccomp filter");
}

}  // namespace

ReadCapabilities CurrentReadCapabilities() {
  CapabilitySets sets{};
  if (!CapabilityCall(SYS_capget, sets)) return {};
  return {(sets[0].effective & CAP_TO_MASK(CAP_SYS_PTRACE)) != 0,
          (sets[0].effective & CAP_TO_MASK(CAP_DAC_READ_SEARCH)) != 0};
}

absl::Status Confine(Role role) {
  const rlimit none{0, 0};
  if (::setrlimit(RLIMIT_CORE, &none) != 0 || ::prctl(PR_SET_DUMPABLE, 0) != 0) {
    return ErrnoError(errno, "forbid", "core dumps");
  }
  const uint32_t keep = role == Role::kReader ? CAP_TO_MASK(CAP_SYS_PTRACE) | CAP_TO_MASK(CAP_DAC_READ_SEARCH) : 0;
  if (auto status = DropCapabilities(keep); !status.ok()) return status;
  return LoadFilter(role);
}

size_t RaiseDescriptorLimit() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return 0;
  const rlim_t before = std::exchange(limit.rlim_cur, limit.rlim_max);
  return ::setrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur : before;
}

}  // namespace cpulens
