#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <memory>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "support/agent.h"
#include "support/live_node.h"

// Skips the test unless the file, which a Debian package brings, is there.
#define NEEDS(file, package) \
  if (!::cpulens::test::Exists(file)) GTEST_SKIP() << (file) << " is missing: install " << (package)

namespace cpulens::test {

using Command = std::vector<std::string>;
using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

bool Exists(const std::string& path);
int Occurrences(const std::string& text, const std::string& part);

class LiveTest : public testing::Test {
 protected:
  void SetUp() override;

  LiveNode& node() { return *node_; }

  // Copies a file of programs/ to where containers see it, and returns its path there.
  std::string Script(const std::string& source);

  // Runs a compiler, which gets the source as its last argument and must write the file `output`, and returns the
  // path of a copy that containers see. Results are kept beside the test program, since each test is a process.
  std::string Build(const std::string& source, Command compiler, const std::string& output);
  std::string BuildC(const std::string& source, const Command& options = {});

  std::string BuildGo(const std::string& output, const std::string& option = "-buildmode=exe");  // count.go.

  // One call of the binary on this node.
  Finished Call(const Flags& flags) { return CallOn(node(), flags); }

  // What --inspect says in JSON of the pod's container.
  json Inspect(const LiveContainer& container, Flags flags = {});

  // Inspects until it is so: --inspect learns the history from the state file, which follows a moment later.
  testing::AssertionResult InspectUntil(const LiveContainer& container, const std::function<bool(json&)>& holds);

 private:
  std::unique_ptr<LiveNode> node_;
};

class LiveJvmTest : public LiveTest {
 protected:
  void SetUp() override;

  // Prints its count at the start and whenever it changes.
  Command Java(const Command& options = {});

  // Returns once the JVM has printed its count.
  Belief StartJvm(LiveContainer& container, const Command& options = {}, const std::vector<std::string>& env = {});

 private:
  std::string class_file_;
};

// For tests of what the agent knows by watching. A JVM's memory would give its start count away.
class WatchedJvmTest : public LiveJvmTest {
 protected:
  void SetUp() override;
};

// The labels of a runtime's series.
Labels RuntimeIn(const LiveContainer& container, const std::string& runtime, const Labels& more = {});

}  // namespace cpulens::test
