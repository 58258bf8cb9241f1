#include "support/fake_node.h"

#include <algorithm>
#include <stdexcept>

namespace cpulens::test {

Finished NodeFiles::Call(std::vector<std::string> args, const Launching& how) const {
  for (const auto& [flag, value] : flags()) args.insert(args.end(), {flag, value});
  return RunCpulens(std::move(args), how);
}

json NodeFiles::List(std::vector<std::string> args) const {
  args.insert(args.end(), {"--list", "--output", "json"});
  const Finished done = Call(args);
  if (done.status != 0 && done.status != 1) throw std::runtime_error(done.err);
  return json::parse(done.out);
}

FakeNode::FakeNode(std::string cpu_mount) : cpu_mount_(std::move(cpu_mount)) {
  WriteFile(*this / "sys/devices/system/cpu/online", "0-7\n");
  WriteFile(*this / "proc/sys/kernel/hostname", "fake\n");
  if (cpu_mount_.empty()) WriteFile(*this / "sys/fs/cgroup/cgroup.controllers", "cpuset cpu memory\n");
  WriteFile(*this / "proc/1/mountinfo",
            "this line is not a mount\n" +
                (cpu_mount_.empty()
                     ? "30 22 0:25 /../.. /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n"
                     : "35 30 0:30 / /sys/fs/cgroup/" + cpu_mount_ + " rw - cgroup cgroup rw," + cpu_mount_ + "\n"));
}

std::string FakeNode::CgroupFile(const std::string& cgroup, const std::string& name) const {
  return *this / ("sys/fs/cgroup/" + cpu_mount_ + cgroup + "/" + name);
}

int FakeNode::AddCgroup(const std::string& path, const std::string& program) {
  const std::string pid = std::to_string(++last_pid_);
  if (!program.empty()) {
    const std::string comm = program.substr(0, 15);
    WriteFile(*this / ("proc/" + pid + "/stat"),
              pid + " (" + comm + ") S 1 1 1 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 " + pid + " 4096\n");
    WriteFile(*this / ("proc/" + pid + "/cmdline"), program + '\0');
    WriteFile(*this / ("proc/" + pid + "/maps"), "");
    MakeLink(*this / ("proc/" + pid + "/exe"), "/bin/" + program);
  }
  if (cpu_mount_.empty()) {
    WriteFile(CgroupFile(path, "cpu.max"), "200000 100000\n");
    WriteFile(CgroupFile(path, "cpu.weight"), "79\n");
  } else {
    WriteFile(CgroupFile(path, "cpu.cfs_quota_us"), "200000\n");
    WriteFile(CgroupFile(path, "cpu.cfs_period_us"), "100000\n");
    WriteFile(CgroupFile(path, "cpu.shares"), "2048\n");
  }
  WriteFile(CgroupFile(path, "cgroup.procs"), program.empty() ? "" : pid + "\n");
  return last_pid_;
}

void FakeNode::AddLink(const std::string& pod, const std::string& container, const std::string& id,
                       const std::string& uid) const {
  const std::string name = (pod + "_ns_" + container + "-" + id).substr(0, 251) + ".log";
  MakeLink(*this / ("var/log/containers/" + name), "/var/log/pods/ns_" + pod + "_" + uid + "/" + container + "/0.log");
}

std::string Id(char digit) {
  std::string id(64, digit);
  return id;
}

json ContainerOf(const json& report, const std::string& pod, const std::string& container) {
  std::vector<json> found;
  for (const json& entry : report.at("containers")) {
    if (entry.at("pod") == pod && (container.empty() || entry.at("container") == container)) found.push_back(entry);
  }
  if (found.size() != 1) throw std::runtime_error(pod + " is listed " + std::to_string(found.size()) + " times");
  return found[0];
}

std::vector<std::string> Names(const json& report) {
  std::vector<std::string> names;
  for (const json& entry : report.at("containers")) {
    const auto text = [&](const char* key) { return entry.at(key).is_null() ? "-" : entry.at(key).get<std::string>(); };
    names.push_back(text("namespace") + "/" + text("pod") + "/" + text("container") + ":" + text("state"));
  }
  std::sort(names.begin(), names.end());
  return names;
}

std::vector<std::string> Warnings(const json& container) {
  std::vector<std::string> kinds;
  for (const json& finding : container.at("findings")) {
    if (finding.at("severity") == "warning") kinds.push_back(finding.at("kind"));
  }
  return kinds;
}

}  // namespace cpulens::test
