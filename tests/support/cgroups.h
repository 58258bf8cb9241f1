// Real cgroups of this machine's version, in a subtree that belongs to one test.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace cpulens::test {

bool IsCgroupV2();

// Empty if the tests can make cgroups and mounts here. On v2 this turns on the controllers that they need in the root
// cgroup, as runc does, and they stay on.
std::string WhyNoCgroups();

// A container's request as the kernel has it: cpu.shares on v1, cpu.weight on v2.
struct Share {
  int v1 = 0;
  int v2 = 0;
};
inline constexpr Share kDefaultShare{1024, 100};

// One path in v2's hierarchy, or in v1's for cpu, cpuacct and cpuset. It is removed with all the processes and cgroups
// in it.
class LiveCgroup {
 public:
  // Has two CPUs, so that counts are the same on every machine. REQUIRES: its parent exists, and has no
  // process but `heir`, which moves here. On v2, a cgroup with processes cannot pass controllers to its children.
  explicit LiveCgroup(std::string path, std::optional<pid_t> heir = std::nullopt);
  LiveCgroup(const LiveCgroup&) = delete;
  LiveCgroup& operator=(const LiveCgroup&) = delete;
  ~LiveCgroup();

  const std::string& path() const { return path_; }
  std::string directory(const std::string& controller = "cpu") const;
  std::vector<std::string> directories() const;

  void SetQuota(double cpus) const;
  void DropQuota() const;
  void SetShare(Share share) const;
  void SetCpus(int count) const;  // REQUIRES: count <= 2.
  void Add(pid_t pid) const;

 private:
  const std::string path_;
};

}  // namespace cpulens::test
