#include "live/cgroups.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <gtest/gtest.h>
#include <sched.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <csignal>
#include <filesystem>
#include <fstream>

#include "support/process.h"

namespace cpulens::test {
namespace {

constexpr std::array kControllers = {"cpu", "cpuacct", "cpuset"};
constexpr int kPeriodUs = 100'000;

std::vector<int> AllowedCpus() {
  cpu_set_t mask{};
  ::sched_getaffinity(0, sizeof mask, &mask);
  std::vector<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &mask)) cpus.push_back(cpu);
  }
  return cpus;
}

void WriteControl(const std::string& path, const std::string& value) {
  if (!(std::ofstream(path) << value << std::flush)) throw std::runtime_error("cannot write " + value + " to " + path);
}

std::vector<pid_t> PidsIn(const std::string& directory) {
  std::ifstream file(directory + "/cgroup.procs");
  std::vector<pid_t> pids;
  for (pid_t pid = 0; file >> pid;) pids.push_back(pid);
  return pids;
}

bool RemoveCgroupTree(const std::string& directory) {
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator(directory, missing)) {
    if (entry.is_directory(missing)) RemoveCgroupTree(entry.path());
  }
  for (const pid_t pid : PidsIn(directory)) ::kill(pid, SIGKILL);
  return ::rmdir(directory.c_str()) == 0 || errno == ENOENT;
}

}  // namespace

std::string WhyNoCgroups() {
  if (::geteuid() != 0) return "making cgroups takes root";
  for (const char* file : {"cpu/cpu.cfs_quota_us", "cpuacct/cpuacct.usage", "cpuset/cpuset.cpus"}) {
    const std::string path = absl::StrCat("/sys/fs/cgroup/", file);
    if (::access(path.c_str(), W_OK) != 0) return "no writable cgroup v1 hierarchy has " + path;
  }
  if (AllowedCpus().size() < 2) return "telling counts apart takes two CPUs";
  if (Run({"unshare", "--mount", "--pid", "--fork", "true"}).status != 0) return "namespaces cannot be made here";
  return "";
}

std::string FirstCpus(int count) {
  const std::vector<int> cpus = AllowedCpus();
  return absl::StrJoin(cpus.begin(), cpus.begin() + count, ",");
}

LiveCgroup::LiveCgroup(std::string path) : path_(std::move(path)) {
  for (const char* controller : kControllers) std::filesystem::create_directory(directory(controller));
  WriteControl(directory("cpuset") + "/cpuset.mems", ReadFile("/sys/fs/cgroup/cpuset/cpuset.mems"));
  SetCpus(2);
}

LiveCgroup::~LiveCgroup() {
  for (const char* controller : kControllers) {
    EXPECT_TRUE(Eventually([&] { return RemoveCgroupTree(directory(controller)); })) << directory(controller);
  }
}

void LiveCgroup::SetQuota(double cpus) const {
  WriteControl(directory("cpu") + "/cpu.cfs_quota_us", absl::StrCat(std::lround(cpus * kPeriodUs)));
}

void LiveCgroup::DropQuota() const { WriteControl(directory("cpu") + "/cpu.cfs_quota_us", "-1"); }

void LiveCgroup::SetShares(int shares) const { WriteControl(directory("cpu") + "/cpu.shares", absl::StrCat(shares)); }

void LiveCgroup::SetCpus(int count) const { WriteControl(directory("cpuset") + "/cpuset.cpus", FirstCpus(count)); }

void LiveCgroup::Add(pid_t pid) const {
  for (const char* controller : kControllers) WriteControl(directory(controller) + "/cgroup.procs", absl::StrCat(pid));
}

std::vector<pid_t> LiveCgroup::Pids() const { return PidsIn(directory("cpu")); }

}  // namespace cpulens::test
