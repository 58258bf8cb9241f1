#include "support/cgroups.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <gtest/gtest.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <set>

#include "support/process.h"

namespace cpulens::test {
namespace {

constexpr const char* kMounts = "/sys/fs/cgroup";
// A JVM that finds no memory controller ignores its quota.
constexpr std::array kV2Controllers = {"cpu", "cpuset", "memory"};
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

// Lets the children of a v2 cgroup have the controllers' files.
void PassControllersDown(const std::string& directory) {
  const std::string control = directory + "/cgroup.subtree_control";
  const std::set<std::string> passed = absl::StrSplit(ReadFile(control), absl::ByAnyChar(" \n"));
  if (std::ranges::all_of(kV2Controllers, [&](const char* name) { return passed.contains(name); })) return;
  WriteControl(control, "+" + absl::StrJoin(kV2Controllers, " +"));
}

std::string WhyNoV1Controllers() {
  for (const char* file : {"cpu/cpu.cfs_quota_us", "cpuacct/cpuacct.usage", "cpuset/cpuset.cpus"}) {
    const std::string path = absl::StrCat(kMounts, "/", file);
    if (::access(path.c_str(), W_OK) != 0) return "no writable cgroup v1 hierarchy has " + path;
  }
  for (const char* name : {"memory", "pids"}) {
    if (!std::filesystem::exists(absl::StrCat(kMounts, "/", name))) return absl::StrCat("no hierarchy has ", name);
  }
  return "";
}

std::string WhyNoV2Controllers() {
  if (::access(kMounts, W_OK) != 0) return absl::StrCat(kMounts, " is read-only");
  try {
    PassControllersDown(kMounts);
    return "";
  } catch (const std::runtime_error& error) {
    return absl::StrCat(error.what(), ": the kernel lacks a controller, or this is a container's cgroup");
  }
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

bool IsCgroupV2() { return std::filesystem::exists(absl::StrCat(kMounts, "/cgroup.controllers")); }

std::string WhyNoCgroups() {
  if (::geteuid() != 0) return "making cgroups takes root";
  if (AllowedCpus().size() < 2) return "telling counts apart takes two CPUs";
  if (Run({"unshare", "--mount", "--pid", "--fork", "true"}).status != 0) return "namespaces cannot be made here";
  return IsCgroupV2() ? WhyNoV2Controllers() : WhyNoV1Controllers();
}

LiveCgroup::LiveCgroup(std::string path, std::optional<pid_t> heir) : path_(std::move(path)) {
  if (IsCgroupV2()) {
    const std::string parent = std::filesystem::path(directory()).parent_path();
    if (!heir) PassControllersDown(parent);
    std::filesystem::create_directory(directory());
    if (heir) {
      Add(*heir);
      PassControllersDown(parent);
    }
    SetCpus(2);
    return;
  }
  for (const std::string& each : directories()) std::filesystem::create_directory(each);
  // A v1 cpuset takes no process until it has CPUs and memory nodes.
  WriteControl(directory("cpuset") + "/cpuset.mems", ReadFile(absl::StrCat(kMounts, "/cpuset/cpuset.mems")));
  SetCpus(2);
  if (heir) Add(*heir);
}

LiveCgroup::~LiveCgroup() {
  for (const std::string& each : directories()) EXPECT_TRUE(Eventually([&] { return RemoveCgroupTree(each); })) << each;
}

std::string LiveCgroup::directory(const std::string& controller) const {
  return IsCgroupV2() ? kMounts + path_ : absl::StrCat(kMounts, "/", controller, path_);
}

std::vector<std::string> LiveCgroup::directories() const {
  if (IsCgroupV2()) return {directory()};
  return {directory("cpu"), directory("cpuacct"), directory("cpuset")};
}

// Both versions keep the period where only the quota is written.
void LiveCgroup::SetQuota(double cpus) const {
  WriteControl(directory() + (IsCgroupV2() ? "/cpu.max" : "/cpu.cfs_quota_us"),
               absl::StrCat(std::lround(cpus * kPeriodUs)));
}

void LiveCgroup::DropQuota() const {
  if (IsCgroupV2()) return WriteControl(directory() + "/cpu.max", "max");
  WriteControl(directory() + "/cpu.cfs_quota_us", "-1");
}

void LiveCgroup::SetShare(Share share) const {
  if (IsCgroupV2()) return WriteControl(directory() + "/cpu.weight", absl::StrCat(share.v2));
  WriteControl(directory() + "/cpu.shares", absl::StrCat(share.v1));
}

void LiveCgroup::SetCpus(int count) const {
  const std::vector<int> cpus = AllowedCpus();
  WriteControl(directory("cpuset") + "/cpuset.cpus", absl::StrJoin(cpus.begin(), cpus.begin() + count, ","));
}

void LiveCgroup::Add(pid_t pid) const {
  for (const std::string& each : directories()) WriteControl(each + "/cgroup.procs", absl::StrCat(pid));
}

}  // namespace cpulens::test
