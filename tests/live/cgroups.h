// Real v1 cgroups, in a subtree that belongs to one test.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace cpulens::test {

// Empty if the tests can make cgroups and mounts here.
std::string WhyNoCgroups();

// The first `count` CPUs of this machine as a list. REQUIRES: count <= 2.
std::string FirstCpus(int count);

// One path in the cpu, cpuacct and cpuset hierarchies. It is removed with all the processes and cgroups in it.
class LiveCgroup {
 public:
  // Has two CPUs, so that counts are the same on every machine. REQUIRES: its parent exists.
  explicit LiveCgroup(std::string path);
  LiveCgroup(const LiveCgroup&) = delete;
  LiveCgroup& operator=(const LiveCgroup&) = delete;
  ~LiveCgroup();

  const std::string& path() const { return path_; }
  std::string directory(const std::string& controller) const { return "/sys/fs/cgroup/" + controller + path_; }

  void SetQuota(double cpus) const;
  void DropQuota() const;
  void SetShares(int shares) const;
  void SetCpus(int count) const;

  void Add(pid_t pid) const;  // 0 is the caller.
  std::vector<pid_t> Pids() const;

 private:
  const std::string path_;
};

}  // namespace cpulens::test
