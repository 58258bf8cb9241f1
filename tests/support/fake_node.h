// Nodes as files, and the real binary run on them.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "support/files.h"
#include "support/node.h"
#include "support/process.h"

namespace cpulens::test {

using nlohmann::json;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

// A directory with a node's files under root/.
class NodeFiles : public Node {
 public:
  NodeFiles() = default;
  explicit NodeFiles(const std::string& recording) { UnpackNode(recording, dir_.path()); }

  std::string operator/(const std::string& path) const { return dir_ / ("root/" + path); }
  std::string Beside(const std::string& name) const { return dir_ / name; }
  Flags flags() const override { return {{"--root", Beside("root")}, {"--state-dir", Beside("state")}}; }

  Finished Call(std::vector<std::string> args, const Launching& how = {}) const;
  json List(std::vector<std::string> args = {}) const;

 private:
  TempDir dir_;
};

// A node of 8 CPUs that a test fills in.
class FakeNode : public NodeFiles {
 public:
  // `cpu_mount` is v1's directory of the cpu controller; empty means v2.
  explicit FakeNode(std::string cpu_mount = "");

  std::string CgroupFile(const std::string& cgroup, const std::string& name) const;

  // A cgroup with a quota of 2 CPUs and one process, or none if `program` is empty. Returns the pid.
  int AddCgroup(const std::string& path, const std::string& program = "app");
  void AddLink(const std::string& pod, const std::string& container, const std::string& id,
               const std::string& uid) const;

 private:
  std::string cpu_mount_;
  int last_pid_ = 100;
};

std::string Id(char digit);

// The one container of that pod, and of that name if given. Throws if there is none or several.
json ContainerOf(const json& report, const std::string& pod, const std::string& container = "");

// "namespace/pod/container:state" of each container, sorted; "-" stands for null.
std::vector<std::string> Names(const json& report);
std::vector<std::string> Warnings(const json& container);

}  // namespace cpulens::test
