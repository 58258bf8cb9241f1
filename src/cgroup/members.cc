#include "cgroup/members.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include <map>
#include <set>

#include "cgroup/names.h"
#include "host/mounts.h"
#include "host/tasks.h"

namespace cpulens {
namespace {

std::string ReadOfProcess(const Dir& root, int pid, const char* name) {
  return root.Read(absl::StrCat("proc/", pid, "/", name), 1 << 20).value_or("");
}

std::string PathIn(const Dir& root, int thread, string_view controller) {
  return std::string(FindCgroupLine(CgroupsOf(root, thread), controller).value_or(""));
}

std::set<int> FamilyOf(const Dir& root, int pid, const std::vector<int>& pids) {
  std::multimap<int, int> children;
  for (const int other : pids) {
    const std::string status = StatusOf(root, other);
    children.emplace(ParseInteger<int>(FindLineValue(status, "PPid:").value_or("")).value_or(0), other);
  }
  std::set<int> family;
  for (std::vector<int> next = {pid}; !next.empty();) {
    const int member = next.back();
    next.pop_back();
    if (!family.insert(member).second) continue;
    for (auto [child, end] = children.equal_range(member); child != end; ++child) next.push_back(child->second);
  }
  return family;
}

}  // namespace

std::string CgroupOf(const Dir& root, int thread, CgroupVersion version) {
  return PathIn(root, thread, version == CgroupVersion::kV1 ? "cpu" : "");
}

std::string CgroupsOf(const Dir& root, int pid) { return ReadOfProcess(root, pid, "cgroup"); }
std::string StatusOf(const Dir& root, int pid) { return ReadOfProcess(root, pid, "status"); }

void NarrowToFamily(const Dir& root, int pid, ContainerCgroup& unit) {
  const std::vector<int> pids = unit.Pids();
  if (unit.name.platform.kind != Platform::Kind::kCgroup || !absl::c_binary_search(pids, pid)) return;
  const std::set<int> family = FamilyOf(root, pid, pids);
  for (ProcessGroup& group : unit.groups) std::erase_if(group.pids, [&](int one) { return !family.contains(one); });
  std::erase_if(unit.groups, [](const ProcessGroup& group) { return group.pids.empty(); });
  if (family.size() < pids.size()) unit.counters.usage_seconds.reset();
  unit.name.label = absl::StrCat("pid:", pid);

  // On v1 a service without CPU settings has a cgroup in systemd's own hierarchy alone.
  const Platform by_systemd = UnitAround(PathIn(root, LiveThreadOf(root, pid), "name=systemd")).platform;
  if (by_systemd.kind != Platform::Kind::kService) return;
  unit.name.platform = by_systemd;
  unit.counters.usage_seconds.reset();
}

}  // namespace cpulens
