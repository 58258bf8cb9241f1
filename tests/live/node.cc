#include "live/node.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>

namespace cpulens::test {
namespace {

constexpr int kSetupFailed = 125;
constexpr const char* kLauncherName = "runc:[2:INIT]";

// For use between fork and exec, where an exception would unwind into a second copy of the test.
void MustSucceed(int result, const std::string& what) {
  if (result >= 0) return;
  std::perror(what.c_str());
  ::_exit(kSetupFailed);
}

void MountAt(const std::string& source, const std::string& target, const char* type, unsigned flags) {
  std::error_code ignored;  // The mount reports it.
  std::filesystem::create_directories(target, ignored);
  MustSucceed(::mount(source.c_str(), target.c_str(), type, flags, nullptr), "mount " + target);
}

void UnshareMounts() {
  MustSucceed(::unshare(CLONE_NEWNS), "unshare");
  MustSucceed(::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr), "make / private");
}

// Returns in the new pid 1. The caller stays behind as its parent, like a container runtime's shim.
void ForkIntoPidNamespace() {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::closefrom(STDERR_FILENO + 1);
  MustSucceed(::unshare(CLONE_NEWPID), "unshare");
  ::prctl(PR_SET_NAME, kLauncherName);
  const pid_t first = ::fork();
  MustSucceed(first, "fork");
  if (first > 0) ::_exit(::waitpid(first, nullptr, 0) == first ? 0 : kSetupFailed);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
}

// Runtimes search mountinfo, so the node's own cgroup mounts must be gone, not merely covered.
void MountOwnCgroups(const LiveCgroup& cgroup) {
  const std::string stage = "/tmp/cgroup";
  MountAt("tmpfs", stage, "tmpfs", 0);
  for (const std::string name : {"cpu", "cpuacct", "cpuset", "memory", "pids"}) {
    const std::string source = name.starts_with("cpu") ? cgroup.directory(name) : "/sys/fs/cgroup/" + name;
    const std::string target = absl::StrCat(stage, "/", name);
    if (::access(source.c_str(), F_OK) != 0) continue;
    MountAt(source, target, nullptr, MS_BIND);
    MountAt("", target, nullptr, MS_REMOUNT | MS_BIND | MS_RDONLY);
  }
  MustSucceed(::umount2("/sys/fs/cgroup", MNT_DETACH), "umount");
  MountAt(stage, "/sys/fs/cgroup", nullptr, MS_MOVE);
}

void BecomeContainer(const LiveCgroup& cgroup, const std::string& work) {
  ForkIntoPidNamespace();
  try {
    cgroup.Add(0);
  } catch (const std::runtime_error& error) {
    MustSucceed(-1, error.what());
  }
  UnshareMounts();
  const int kept = ::open(work.c_str(), O_PATH | O_CLOEXEC);
  MountAt("proc", "/proc", "proc", 0);
  MountAt("tmpfs", "/tmp", "tmpfs", 0);
  MountAt(absl::StrCat("/proc/self/fd/", kept), work, nullptr, MS_BIND);
  MountOwnCgroups(cgroup);
  MustSucceed(::chdir(work.c_str()), work);
}

std::string RandomHex(size_t length) {
  std::random_device random;
  std::string hex;
  while (hex.size() < length) absl::StrAppendFormat(&hex, "%08x", random());
  return hex;
}

}  // namespace

LiveNode::LiveNode()
    : top_("/cpulens-test-" + RandomHex(16)),
      kubepods_(top_.path() + "/kubepods"),
      burstable_(kubepods_.path() + "/burstable") {
  std::filesystem::create_directories(root() + "/var/log/containers");
  std::filesystem::create_directories(work());
}

const LiveCgroup& LiveNode::Pod(const std::string& name) {
  return pods_.try_emplace(name, absl::StrCat(burstable_.path(), "/poduid-", name)).first->second;
}

void LiveNode::MountRoot() const {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  UnshareMounts();
  MountAt("/proc", root() + "/proc", nullptr, MS_BIND | MS_REC);
  MountAt("/sys", root() + "/sys", nullptr, MS_BIND | MS_REC);
}

LiveContainer::LiveContainer(LiveNode& node, const std::string& pod)
    : LiveCgroup(node.Pod(pod).path() + "/" + RandomHex(64)),
      node_(node),
      pod_(pod),
      link_(absl::StrCat(node.root(), "/var/log/containers/", pod, "_shop_app-", id(), ".log")) {}

LiveContainer::~LiveContainer() {
  Stop();
  ::unlink(link_.c_str());
}

void LiveContainer::Start(const std::vector<std::string>& argv, const std::vector<std::string>& env) {
  shim_ = std::make_unique<Child>(argv, Launching{env, [this] { BecomeContainer(*this, node_.work()); }});
  const bool started = Eventually([&] {
    const std::vector<pid_t> children = ChildrenOf(shim_->pid());
    pid_ = children.empty() ? 0 : children.front();
    return shim_->Wait({}) >= 0 || (pid_ != 0 && StatusField(pid_, "Name") != kLauncherName);
  });
  if (!started || pid_ == 0) throw std::runtime_error(absl::StrCat("cannot start ", argv[0], ": ", shim_->err()));
  MakeLink(link_, absl::StrCat("/var/log/pods/shop_", pod_, "_uid-", pod_, "/app/0.log"));
}

void LiveContainer::Stop() {
  if (!shim_) return;
  // Its pid namespace ends with it, and the shim reaps it.
  for (const pid_t first : ChildrenOf(shim_->pid())) ::kill(first, SIGKILL);
  shim_->Wait();
  shim_.reset();
}

Belief LiveContainer::Says(const std::string& runtime, int cpus) const {
  Belief belief;
  const auto said = [&] {
    std::istringstream lines(out());
    for (std::string line; std::getline(lines, line) && !lines.eof();) {
      std::istringstream words(line);
      if (std::string name; words >> name && name == runtime) words >> belief.version >> belief.cpus;
    }
    return cpus == 0 ? belief.cpus > 0 : belief.cpus == cpus;
  };
  Eventually([&] { return said() || shim_->Wait({}) >= 0; });
  if (!said()) throw std::runtime_error(absl::StrCat(runtime, " did not print the count:\n", out(), shim_->err()));
  return belief;
}

std::vector<pid_t> ChildrenOf(pid_t pid) {
  std::ifstream file(absl::StrCat("/proc/", pid, "/task/", pid, "/children"));
  std::vector<pid_t> children;
  for (pid_t child = 0; file >> child;) children.push_back(child);
  return children;
}

std::string StatusField(pid_t pid, const std::string& name) {
  std::ifstream file(absl::StrCat("/proc/", pid, "/status"));
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(name + ":")) return std::string(absl::StripAsciiWhitespace(line.substr(name.size() + 1)));
  }
  return "";
}

bool HasEnded(pid_t pid) {
  const std::string state = StatusField(pid, "State");
  return state.empty() || state[0] == 'Z';
}

}  // namespace cpulens::test
