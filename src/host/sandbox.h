#pragma once

#include <absl/status/status.h>

namespace cpulens {

// Which of the two capabilities that reading other processes takes this process has.
struct ReadCapabilities {
  bool sys_ptrace = false;
  bool dac_read_search = false;  // Or DAC_OVERRIDE, which includes it.
};
ReadCapabilities CurrentReadCapabilities();

enum class Role {
  kServer,  // Keeps no capability.
  kReader,  // Keeps SYS_PTRACE and DAC_READ_SEARCH, and loses the network.
  // Without SYS_PTRACE, Linux lets a process be read only by one that has all of its capabilities. This reader then
  // keeps those that it has, which are its container's own.
  kReaderInside,
};

// Drops capabilities, forbids core dumps, and denies the system calls with which SYS_PTRACE and DAC_READ_SEARCH
// could change a process or leave the container. Cannot be undone. REQUIRES: the process has one thread.
// Unimplemented means that all is done but for the filter, which the kernel or an emulator does not take.
absl::Status Confine(Role role);

// Raises the limit on open files as far as allowed, and returns it.
size_t RaiseDescriptorLimit();

}  // namespace cpulens
