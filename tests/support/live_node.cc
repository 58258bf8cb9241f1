#include "support/live_node.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <random>
#include <sstream>

#include "support/proc.h"

namespace cpulens::test {
namespace {

constexpr int kSetupFailed = 125;

// For use between fork and exec, where an exception would unwind into a second copy of the test.
void MustSucceed(int result, const std::string& what) {
  if (result >= 0) return;
  std::perror(what.c_str());
  ::_exit(kSetupFailed);
}

void Bind(const std::string& source, const std::string& target) {
  MustSucceed(::mount(source.c_str(), target.c_str(), nullptr, MS_BIND | MS_REC, nullptr), "mount " + target);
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
  for (const char* path : {"/proc", "/sys", "/var/log/containers"}) std::filesystem::create_directories(root() + path);
  std::filesystem::create_directories(work());
}

Flags LiveNode::flags() const {
  Flags flags = {{"--root", root()},
                 {"--cgroup-root", top_.path()},
                 {"--state-dir", state_dir()},
                 {"--node-name", "live"},
                 {"--kube-api", "none"}};
  flags.insert(added_.begin(), added_.end());
  return flags;
}

std::set<std::string> LiveNode::StoredCgroups() const {
  std::set<std::string> paths;
  std::istringstream lines(StoredHistories());
  for (std::string text; std::getline(lines, text);) {
    const auto line = nlohmann::json::parse(text, nullptr, false);  // The last can be half written.
    if (line.contains("gone")) {
      paths.erase(line["path"].get<std::string>());
    } else if (line.contains("path")) {
      paths.insert(line["path"].get<std::string>());
    }
  }
  return paths;
}

const LiveCgroup& LiveNode::Pod(const std::string& name) {
  return pods_.try_emplace(name, absl::StrCat(burstable_.path(), "/poduid-", name)).first->second;
}

void LiveNode::Enter() const {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  MustSucceed(::unshare(CLONE_NEWNS), "unshare");
  MustSucceed(::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr), "make / private");
  Bind("/proc", root() + "/proc");
  Bind("/sys", root() + "/sys");
}

std::vector<std::string> Runc(const LiveCgroup& cgroup, std::vector<std::string> options) {
  options.insert(options.begin(), CPULENS_TEST_RUNC);
  options.push_back(cgroup.path());
  return options;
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

void LiveContainer::Start(const std::vector<std::string>& argv, const std::vector<std::string>& env,
                          std::vector<std::string> runc_options) {
  runc_options.insert(runc_options.end(), {"--pid", "--tmp", "--workdir=" + node_.work()});
  std::vector<std::string> command = Runc(*this, std::move(runc_options));
  command.insert(command.end(), argv.begin(), argv.end());
  shim_ = std::make_unique<Child>(command, Launching{env, {}});
  const bool started = Eventually([&] {
    const std::vector<pid_t> children = ChildrenOf(shim_->pid());
    pid_ = children.empty() ? 0 : children.front();
    return shim_->Wait({}) >= 0 || (pid_ != 0 && !StatusField(pid_, "Name").starts_with("runc"));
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

}  // namespace cpulens::test
