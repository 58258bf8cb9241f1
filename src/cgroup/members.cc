#include "cgroup/members.h"

#include <absl/algorithm/container.h>

#include <algorithm>
#include <map>
#include <set>

#include "cgroup/files.h"
#include "cgroup/names.h"
#include "host/mounts.h"
#include "host/tasks.h"

namespace cpulens {
namespace {

std::string PathIn(const Dir& root, int thread, string_view controller) {
  return std::string(FindCgroupLine(ReadOfProcess(root, thread, "cgroup"), controller).value_or(""));
}

std::set<int> FamilyOf(const Dir& root, int pid, const std::vector<int>& pids) {
  std::multimap<int, int> children;
  for (const int other : pids) {
    const std::string status = ReadOfProcess(root, other, "status");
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

constexpr size_t kMaxPlaceFileBytes = 4 << 20;

std::vector<string_view> Steps(string_view path) { return absl::StrSplit(path, '/', absl::SkipEmpty()); }

// Goes from `start` as one would from `from` to `to`. Nothing if that leads out of the mount.
std::optional<std::string> GoTheSameWay(string_view from, string_view to, string_view start) {
  const std::vector<string_view> origin = Steps(from);
  const std::vector<string_view> goal = Steps(to);
  const auto [up, down] = std::mismatch(origin.begin(), origin.end(), goal.begin(), goal.end());
  std::vector<string_view> steps = Steps(start);
  for (auto step = origin.end(); step != up; steps.pop_back()) {
    if (steps.empty() || steps.back() != *--step) return std::nullopt;
  }
  for (auto step = down; step != goal.end(); ++step) {
    if (*step != "..") {
      steps.push_back(*step);
    } else if (steps.empty()) {
      return std::nullopt;
    } else {
      steps.pop_back();
    }
  }
  std::string path;
  for (const string_view step : steps) absl::StrAppend(&path, "/", step);
  return path;
}

std::string ReadIn(const Dir& hierarchy, const std::string& path, const char* name) {
  return hierarchy.Read(absl::StrCat(path, "/", name), kMaxPlaceFileBytes).value_or("");
}

}  // namespace

std::string CgroupOf(const Dir& root, int thread, CgroupVersion version) {
  return PathIn(root, thread, version == CgroupVersion::kV1 ? "cpu" : "");
}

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

Places ParsePlaces(string_view cgroups, string_view cpu_path) {
  const auto cpu = FindCgroupLine(cgroups, "cpu");
  const auto place = [&](string_view controller) {
    const auto other = FindCgroupLine(cgroups, controller);
    return cpu && other && *other != *cpu ? GoTheSameWay(*cpu, *other, cpu_path) : std::nullopt;
  };
  return {place("cpuset"), place("cpuacct")};
}

std::optional<CpuList> ReadCpusetAt(const Hierarchies& hierarchies, const std::string& path) {
  if (!hierarchies.cpuset) return std::nullopt;
  for (const char* name : {"cpuset.effective_cpus", "cpuset.cpus"}) {
    auto cpus = CpuList::Parse(ReadIn(*hierarchies.cpuset, path, name));
    if (cpus && !cpus->empty()) return cpus;
  }
  return std::nullopt;
}

std::optional<double> ReadUsageAt(const Hierarchies& hierarchies, const std::string& path,
                                  const std::vector<int>& pids) {
  // The counter takes in the cgroups below, too.
  constexpr size_t kMaxEntries = 256;
  if (!hierarchies.cpuacct) return std::nullopt;
  const auto entries = hierarchies.cpuacct->List(path, kMaxEntries);
  if (path.empty() || !entries.ok() ||
      std::any_of(entries->begin(), entries->end(), [](const DirEntry& entry) { return entry.is_directory; })) {
    return std::nullopt;
  }
  const auto members = ParsePidList(ReadIn(*hierarchies.cpuacct, path, "cgroup.procs"));
  if (!members.ok() || !std::includes(pids.begin(), pids.end(), members->pids.begin(), members->pids.end()))
    return std::nullopt;
  return ParseCpuacctUsage(ReadIn(*hierarchies.cpuacct, path, "cpuacct.usage"));
}

}  // namespace cpulens
