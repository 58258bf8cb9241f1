// What a kubelet and runc would do on a node: cgroups, log links, and processes in their namespaces.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "support/cgroups.h"
#include "support/node.h"
#include "support/process.h"

namespace cpulens::test {

class LiveNode : public Node {
 public:
  LiveNode();

  Flags flags() const override;

  // For every later call of the binary.
  void AddFlags(Flags flags) { added_.merge(flags); }

  // Mounts /proc and /sys below root(), for the calling process alone.
  void Enter() const override;

  std::string root() const { return files_ / "root"; }
  std::string StoredHistories() const { return Run({"zcat", state_dir() + "/state.jsonl.gz"}).out; }
  std::set<std::string> StoredCgroups() const;  // Those that an agent would restore from them.
  std::string state_dir() const { return files_ / "state"; }

  // Containers start in this directory, and see it at the same path.
  std::string work() const { return files_ / "work"; }

  const std::string& top() const { return top_.path(); }  // The cgroup that holds all of the test's.

  // The pod's cgroup, made on first use.
  const LiveCgroup& Pod(const std::string& name);
  void RemovePod(const std::string& name) { pods_.erase(name); }

 private:
  Flags added_;
  TempDir files_;
  LiveCgroup top_;
  LiveCgroup kubepods_;
  LiveCgroup burstable_;
  std::map<std::string, LiveCgroup> pods_;
};

// The start of a command that runs in `cgroup` as a container's does. `options` are those of runc.c.
std::vector<std::string> Runc(const LiveCgroup& cgroup, std::vector<std::string> options = {});

// What a program in programs/ last said of itself, in a line "RUNTIME VERSION COUNT".
struct Belief {
  std::string version;
  int cpus = 0;
};

// The container "app" of a pod in the namespace "shop".
class LiveContainer : public LiveCgroup {
 public:
  LiveContainer(LiveNode& node, const std::string& pod);
  ~LiveContainer();

  const std::string& pod() const { return pod_; }
  std::string id() const { return path().substr(path().rfind('/') + 1); }

  // Runs a command as pid 1, with a /tmp of its own and only its own cgroups mounted. Returns once it has exec'ed.
  void Start(const std::vector<std::string>& argv, const std::vector<std::string>& env = {},
             std::vector<std::string> runc_options = {});
  void Stop();

  // The first process, as the node numbers it.
  pid_t pid() const { return pid_; }
  std::string out() const { return shim_->out(); }

  // Waits until the runtime has printed a count, or that count. Throws if it does not.
  Belief Says(const std::string& runtime, int cpus = 0) const;

 private:
  const LiveNode& node_;
  const std::string pod_;
  const std::string link_;
  std::unique_ptr<Child> shim_;
  pid_t pid_ = 0;
};

}  // namespace cpulens::test
