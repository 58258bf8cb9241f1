#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "support/cgroups.h"
#include "support/http.h"
#include "support/node.h"
#include "support/proc.h"
#include "support/process.h"

namespace cpulens::test {

// One call of the binary on a node. A flag in `flags` replaces the usual one.
Finished CallOn(const Node& node, const Flags& flags);

// Waits for a server to log `marker`, and returns the port that follows it. Throws if the server ends first.
int AwaitPort(Child& server, const std::string& marker);

// The binary, serving. Unless `flags` say otherwise it does not rescan within a test, so what it knows came from
// events, and no read times out because the machine is busy.
class Agent {
 public:
  // Returns once it is ready. `launcher` is a command such as setpriv that runs it.
  explicit Agent(const Node& node, Flags flags = {}, std::vector<std::string> launcher = {});

  // Expects a clean stop, which is also how a sanitizer's verdict arrives.
  ~Agent();

  pid_t pid() const { return pid_; }
  int port() const { return port_; }
  int health_port() const { return AwaitPort(*process_, "probes at http://127.0.0.1:"); }
  std::string log() const { return process_->err(); }
  std::vector<pid_t> Readers() const { return ChildrenOf(pid_); }

  // A start is surely observed only if the agent has read the last limits by then, which takes a while on a busy
  // machine. It exports nothing of an empty cgroup, so no scrape tells.
  void AwaitReadingOf(const LiveCgroup& container) const;

  // Returns once the kernel has stopped it.
  void Pause() const;
  void Resume() const;

  // The exit status.
  int Stop(int signal);

  Reply Get(const std::string& path) const { return Request(port_, "GET", path); }
  Metrics Scrape() const;

  // These scrape until it is so. A failure shows the last scrape and the log.
  testing::AssertionResult Until(const std::function<bool(const Metrics&)>& holds) const;
  testing::AssertionResult Shows(const std::string& name, const Labels& labels, double value) const;
  testing::AssertionResult Lacks(const std::string& name, const Labels& labels) const;

 private:
  void AwaitWatchOn(const LiveCgroup& cgroup) const;

  std::unique_ptr<Child> process_;
  pid_t pid_ = 0;
  int port_ = 0;
  bool stopped_ = false;
};

}  // namespace cpulens::test
